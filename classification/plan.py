"""What an experiment needs next."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from classification.experiment import Experiment, Trial
from classification.files import fingerprint
from classification.planner import Planner, Trained
from classification.recipe import AnyRecipe, Recipe, Search
from classification.results import Candidate
from classification.search import Allowance, Searcher, contenders
from classification.steps import FITTING_VERSION, Evaluate, Examination, Step
from classification.store import Store
from classification.weights import MEGABYTES, Download, installed


@dataclass(frozen=True)
class Outcome:
    """Files in the cache; copy what you keep."""

    model: Path
    result: Path | None  # None if no image was left to test


@dataclass(frozen=True)
class Plan:
    steps: list[Step]  # all can run now, in any order
    candidates: list[Candidate]
    uses: set[str]  # cache entries that the experiment relies on
    outcome: Outcome | None  # set once no step is left


def plan(experiment: Experiment, store: Store, *, spent: float = 0.0, stop: bool = False) -> Plan:
    """Call it again as steps finish. `spent` seconds of work and `stop` only matter to `auto`."""
    planner = Planner(store, leave_one_out=experiment.leaves_one_out)
    recipe, trials = experiment.recipe, experiment.trials
    candidates: list[Candidate] = []
    warnings = list(experiment.division.warnings)
    if isinstance(recipe, Search):
        allowance = Allowance(recipe.budget, spent, stop)
        searchers = [Searcher(planner, experiment, trial.training, allowance) for trial in trials]
        models = [searcher.winner() for searcher in searchers]
        candidates = searchers[0].candidates
        warnings += searchers[0].warnings
    else:
        models = [planner.model(recipe, trial.training, ahead=trial.test) for trial in trials]
    outcome = None
    if len(trained := [model for model in models if model]) == len(trials):
        outcome = _conclude(planner, experiment, trained, candidates, warnings)
    if outcome:
        store.touch(planner.uses)
    return Plan([] if outcome else planner.steps(), candidates, planner.uses, outcome)


def downloads(recipe: AnyRecipe, store: Store) -> list[Download]:
    """What the recipe may have to fetch from the hub."""
    recipes = [recipe] if isinstance(recipe, Recipe) else [c.recipe for c in contenders()]
    sources = [d.pretrained for item in recipes for d in item.descriptors if d.pretrained]
    return [
        Download(model=source.model, megabytes=MEGABYTES.get(source.model))
        for source in dict.fromkeys(sources)
        if not source.file and not installed(source, store)
    ]


def downloads_of(recipes: Iterable[AnyRecipe], store: Store) -> list[Download]:
    """The same for several recipes, naming each download once."""
    distinct = {recipe.model_dump_json(): recipe for recipe in recipes}.values()
    return list(dict.fromkeys(item for recipe in distinct for item in downloads(recipe, store)))


def _conclude(
    planner: Planner,
    experiment: Experiment,
    models: list[Trained],
    candidates: list[Candidate],
    warnings: list[str],
) -> Outcome | None:
    kept, model_path = models[0], planner.store.path(models[0].fitted.key)
    pairs: list[tuple[Trained, Trial]] = list(zip(models, experiment.trials, strict=True))
    if not any(trial.test for _, trial in pairs):
        return Outcome(model_path, None)
    extracted = [planner.extracted(model.taps.values(), trial.test) for model, trial in pairs]
    if not all(extracted):
        return None
    key = fingerprint(
        FITTING_VERSION,
        [
            (model.fitted, [(s.key, s.name, s.label, s.group) for s in trial.test])
            for model, trial in pairs
        ],
        experiment.split,
        warnings,
        [candidate.model_dump() for candidate in candidates],
    )
    per_image = planner.seconds_per_image(kept.taps.values(), experiment.samples)
    step = Evaluate(
        key,
        "Score the test images",
        [Examination(model.fitted, model.taps, trial.test) for model, trial in pairs],
        experiment.split,
        warnings,
        candidates,
        training_seconds=kept.fit_seconds + per_image * kept.manifest["n_train"],
        seconds_per_image=per_image,
    )
    return Outcome(model_path, planner.store.path(key)) if planner.finished(step) else None
