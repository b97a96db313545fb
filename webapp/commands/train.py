"""`sightbench train`"""

import json
from argparse import Namespace
from contextlib import AbstractContextManager
from pathlib import Path

from classification import run as runner
from classification.errors import InputError
from classification.experiment import Experiment
from classification.model_file import ModelInfo, export
from classification.plan import Plan, downloads_of
from classification.progress import Progress
from classification.recipe import AnyRecipe
from classification.recipe_files import load_recipe, parse_setting, with_settings
from classification.results import Result
from classification.steps import Step
from classification.store import Store
from webapp.commands.console import progress_bar, read_samples, say

WEAKEST_SHOWN = 20


class Console(runner.Observer):
    """Shows each step's progress, and each of `auto`'s candidates once it is settled."""

    def __init__(self) -> None:
        self.told: set[str] = set()

    def planned(self, current: Plan) -> None:
        for candidate in current.candidates:
            if candidate.state != "running" and candidate.name not in self.told:
                self.told.add(candidate.name)
                verdict = candidate.reason or f"{candidate.score:.1%} in validation"
                say(f"Candidate {candidate.name}, {candidate.state}: {verdict}")

    def running(self, step: Step) -> AbstractContextManager[Progress]:
        return progress_bar(step.title)


def run(options: Namespace) -> None:
    recipe = with_settings(load_recipe(options.recipe), dict(map(parse_setting, options.settings)))
    if options.out and Path(options.out).is_dir():
        raise InputError(f"--out must name a file, but {options.out} is a folder")
    experiment = Experiment(read_samples(options), recipe, options.split, options.seed)
    announce_downloads(recipe)
    finished = runner.run(experiment, device=options.device, observer=Console())
    if finished.outcome.result:
        result = finished.result
        print(result.model_dump_json(indent=2) if options.json else describe(result))
    elif options.json:
        info = ModelInfo.read(finished.outcome.model)
        print(json.dumps(info.model_dump(include={"n_train", "n_features", "classes"}), indent=2))
    if options.out:
        export(finished.outcome.model, Path(options.out), with_weights=options.with_weights)
        say(f"Wrote {options.out}")
    else:
        say("To keep the model, run this again with --out MODEL; the work is cached.")


def announce_downloads(*recipes: AnyRecipe) -> None:
    if needed := downloads_of(recipes, Store()):
        say(f"This may download, once: {', '.join(map(str, needed))}")


def describe(result: Result) -> str:
    scores = [
        ("Accuracy", result.accuracy, result.interval),
        ("Balanced accuracy", result.balanced_accuracy, result.balanced_interval),
    ]
    label = ", optimistic" if result.optimistic else ""
    facts = {
        name: f"{value:.1%} (95% interval {low:.1%} to {high:.1%}{label})"
        for name, value, (low, high) in scores[:: -1 if result.unbalanced else 1]
    }
    if result.unbalanced:
        facts["Always the largest"] = f"{result.majority_accuracy:.1%}"
    if result.accuracy_without_context is not None:
        facts["Without context"] = f"{result.accuracy_without_context:.1%}"
    if chosen := [candidate.name for candidate in result.candidates if candidate.chosen]:
        facts["Recipe chosen"] = chosen[0]
    facts["Split"] = f"{result.split}: {result.n_train:,} to train, {result.n_test:,} tested"
    facts["Features"] = f"{result.n_features:,}"
    lines = [f"{name:<19}{value}" for name, value in facts.items()]
    return "\n".join([*lines, "", *_class_table(result), *(f"\n{w}" for w in result.warnings)])


def _class_table(result: Result) -> list[str]:
    shown = sorted((s for s in result.per_class if s.support), key=lambda s: s.recall or 0)
    title = "Class" if len(shown) <= WEAKEST_SHOWN else f"The {WEAKEST_SHOWN} weakest classes"
    shown = shown[:WEAKEST_SHOWN]
    width = max(len(title), *(len(score.label) for score in shown))
    return [f"{title:<{width}}  Tested  Recall  Precision"] + [
        f"{s.label:<{width}}  {s.support:>6}  {s.recall:>6.1%}  "
        f"{'–' if s.precision is None else format(s.precision, '.1%'):>9}"
        for s in shown
    ]
