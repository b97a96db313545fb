"""Carries out an experiment in this process."""

import time
import uuid
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classification.data.sources import read_source
from classification.errors import InputError, MissingInputError
from classification.experiment import Experiment
from classification.plan import Outcome, Plan, plan
from classification.progress import SILENT, Progress
from classification.recipe import AnyRecipe, Search
from classification.recipe_files import load_recipe, with_settings
from classification.results import Predictions, Result
from classification.runtime import Runtime
from classification.steps import Step
from classification.store import Store

if TYPE_CHECKING:
    from classification.model import Model

MOST_REPAIRS = 5


class Observer:
    """Ignores a run. A subclass shows it."""

    def planned(self, current: Plan) -> None:
        pass

    def running(self, step: Step) -> AbstractContextManager[Progress]:
        return nullcontext(SILENT)


UNOBSERVED = Observer()


@dataclass(frozen=True)
class Run:
    outcome: Outcome
    device: str | None = None

    @cached_property
    def result(self) -> Result:
        return Result.read(self._result_file)

    @cached_property
    def predictions(self) -> Predictions:
        return Predictions.read(self._result_file)

    @cached_property
    def model(self) -> "Model":
        from classification.model import load

        return load(self.outcome.model, device=self.device)

    @property
    def _result_file(self) -> Path:
        if self.outcome.result is None:
            raise InputError("this model was trained on all the images, so none tested it")
        return self.outcome.result


def train(
    data: str | Path,
    recipe: str | Path | AnyRecipe = "auto",
    *,
    settings: Mapping[str, Any] | None = None,
    split: str | None = None,
    seed: int = 0,
    classes: Collection[str] | None = None,
    tile: int | None = None,
    pattern: str = "",
    subfolders: bool = False,
    device: str | None = None,
) -> Run:
    """Train and test a classifier on a folder, an archive or a label table."""
    recipe = load_recipe(recipe) if isinstance(recipe, str | Path) else recipe
    recipe = with_settings(recipe, settings or {})
    Store().tidy()
    source = read_source(data, tile=tile, classes=classes, pattern=pattern, subfolders=subfolders)
    return run(Experiment(source.samples, recipe, split, seed), device=device)


def run(
    experiment: Experiment, *, device: str | None = None, observer: Observer = UNOBSERVED
) -> Run:
    """Plan and run until nothing is left. Ctrl-C makes `auto` keep its best recipe so far."""
    store = Store()
    experiment.run_id = experiment.run_id or uuid.uuid4().hex
    started, stop, repairs = time.perf_counter(), False, 0
    while True:
        current = plan(experiment, store, spent=time.perf_counter() - started, stop=stop)
        observer.planned(current)
        if current.outcome:
            return Run(current.outcome, device)
        try:
            _run_steps(current.steps, store, device, observer)
        except MissingInputError:
            repairs += 1
            if repairs > MOST_REPAIRS:
                raise
        except KeyboardInterrupt:
            has_best = any(candidate.state == "validated" for candidate in current.candidates)
            if stop or not has_best or not isinstance(experiment.recipe, Search):
                raise
            stop = True


def _run_steps(steps: list[Step], store: Store, device: str | None, observer: Observer) -> None:
    # Imported here so that a run that is wholly cached never waits for torch.
    from classification.devices import choose_device
    from classification.execution import run_step

    chosen = choose_device(device)
    for step in steps:
        with observer.running(step) as progress:
            run_step(step, Runtime(store, chosen, progress))
