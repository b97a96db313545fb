"""Runs as tables see them: which are repeats of each other, and which may be compared."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from classification.results import Result

UNSEEDED_SPLITS = ("given", "loo")  # they test the same images whatever the seed


class Scores(NamedTuple):
    """The part of a result that fits one line of a table."""

    accuracy: float
    accuracy_low: float
    accuracy_high: float
    balanced_accuracy: float
    balanced_low: float
    balanced_high: float
    macro_f1: float
    top5_accuracy: float
    majority_accuracy: float
    unbalanced: bool
    optimistic: bool
    warnings: list[str]
    n_train: int
    n_test: int
    n_features: int
    training_seconds: float
    seconds_per_image: float
    device: str

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(
            accuracy_low=result.interval[0],
            accuracy_high=result.interval[1],
            balanced_low=result.balanced_interval[0],
            balanced_high=result.balanced_interval[1],
            **result.model_dump(include=set(cls._fields)),
        )


class Run(NamedTuple):
    id: int
    name: str
    method: str
    settings: dict[str, Any]  # the values that a sweep gave it
    data: str
    data_key: str  # equal for runs on the same images, labels and groups
    split: str
    seed: int
    state: str  # queued, running, done, failed or cancelled
    batch: str  # only runs that were submitted together can be repeats
    scores: Scores | None
    origin: str = ""  # tells apart runs of one name


class Protocol(NamedTuple):
    """Scores may be ranked against each other only if their protocols are equal."""

    data_key: str
    split: str
    seeds: tuple[int, ...]


@dataclass(frozen=True)
class Series:
    """One recipe's runs on one data set: a single run, or repeats that differ in their seed."""

    runs: Sequence[Run]

    @property
    def first(self) -> Run:
        return self.runs[0]

    @cached_property
    def scores(self) -> list[Scores]:
        return [run.scores for run in self.runs if run.scores]

    @property
    def complete(self) -> bool:
        return len(self.scores) == len(self.runs)

    @cached_property
    def protocol(self) -> Protocol:
        seeded = self.first.split not in UNSEEDED_SPLITS
        seeds = tuple(run.seed for run in self.runs) if seeded else ()
        return Protocol(self.first.data_key, self.first.split, seeds)

    @property
    def protocol_title(self) -> str:
        return ", ".join(filter(None, [self.first.data, self.first.split, self._seeds_title]))

    @property
    def title(self) -> str:
        return describe(self.first.name, self.first.settings)

    @property
    def _seeds_title(self) -> str:
        match self.protocol.seeds:
            case ():
                return ""
            case (seed,):
                return f"seed {seed}"
            case (first, *_, last) as seeds if last - first + 1 == len(seeds):
                return f"seeds {first} to {last}"
            case seeds:
                return f"seeds {' '.join(map(str, seeds))}"


def gather(runs: Iterable[Run]) -> list[Series]:
    """Put repeats together, keeping the order in which the runs came."""
    repeats = defaultdict(list)
    for run in runs:
        settings = repr(sorted(run.settings.items()))
        repeats[run.batch, run.data_key, run.split, run.method, settings].append(run)
    return [Series(sorted(each, key=lambda run: run.seed)) for each in repeats.values()]


def by_protocol(series: Iterable[Series]) -> list[list[Series]]:
    comparable = defaultdict(list)
    for each in series:
        comparable[each.protocol].append(each)
    return list(comparable.values())


def describe(name: str, settings: dict[str, Any]) -> str:
    values = ", ".join(f"{key} = {value_text(value)}" for key, value in settings.items())
    return f"{name} ({values})" if values else name


def value_text(value: Any) -> str:
    """A parameter's value as a user would type it."""
    match value:
        case None | bool():
            return str(value).lower()
        case list() | tuple():
            return f"[{', '.join(map(value_text, value))}]"
        case _:
            return str(value)
