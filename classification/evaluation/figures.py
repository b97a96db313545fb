"""One measure of a series of runs, with its uncertainty."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from classification.evaluation.runs import Series


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def duration(seconds: float) -> str:
    for unit, length, least in (("h", 3600, 7200), ("min", 60, 120), ("s", 1, 1)):
        if seconds >= least:
            return f"{seconds / length:.3g} {unit}"
    return f"{1000 * seconds:.{0 if seconds >= 0.01 else 2}f} ms"


class Metric(NamedTuple):
    key: str  # a field of `Scores`
    title: str
    text: Callable[[float], str] = percent
    bounds: tuple[str, str] | None = None  # the fields that hold its 95% interval

    @property
    def is_score(self) -> bool:
        """Whether it is a share, of which more is better, and not a cost."""
        return self.text is percent


ACCURACY = Metric("accuracy", "Accuracy", bounds=("accuracy_low", "accuracy_high"))
BALANCED = Metric(
    "balanced_accuracy", "Balanced accuracy", bounds=("balanced_low", "balanced_high")
)
METRICS = {
    metric.key: metric
    for metric in (
        ACCURACY,
        BALANCED,
        Metric("macro_f1", "Macro F1"),
        Metric("top5_accuracy", "Top-5"),
        Metric("n_features", "Features", "{:,.0f}".format),
        Metric("training_seconds", "Training", duration),
        Metric("seconds_per_image", "Per image", duration),
    )
}


def leading_metric(series: Iterable[Series]) -> Metric:
    """On unbalanced data, plain accuracy rewards always answering the largest class."""
    unbalanced = any(scores.unbalanced for each in series for scores in each.scores)
    return BALANCED if unbalanced else ACCURACY


@dataclass
class Figure:
    metric: Metric
    series: Series
    leads: bool = True  # it is the one figure of its series that says how the runs went
    best: bool = False

    def __post_init__(self) -> None:
        self.values = [getattr(scores, self.metric.key) for scores in self.series.scores]
        self.value = fmean(self.values) if self.values else None

    @property
    def deviation(self) -> float | None:
        """The sample standard deviation over repeats."""
        if self.value is None or len(self.values) < 2:
            return None
        return math.dist(self.values, [self.value] * len(self.values)) / math.sqrt(
            len(self.values) - 1
        )

    @property
    def interval(self) -> tuple[float, float] | None:
        if len(self.values) != 1 or self.metric.bounds is None:
            return None
        low, high = self.metric.bounds
        return getattr(self.series.scores[0], low), getattr(self.series.scores[0], high)

    @property
    def text(self) -> str:
        return "" if self.value is None else self.metric.text(self.value)

    @property
    def spread(self) -> str:
        if interval := self.interval:
            return f"[{percent(interval[0])}, {percent(interval[1])}]"
        deviation = self.deviation if self.metric.is_score else None
        return "" if deviation is None else f"± {percent(deviation)}"

    @property
    def unscored(self) -> Counter[str]:
        """How many of the runs are in each state that gives no score."""
        return Counter(run.state for run in self.series.runs if run.scores is None)

    @property
    def tally(self) -> str:
        """Such as "n = 2, 1 failed"."""
        if not self.leads:
            return ""
        if len(self.series.runs) == 1:
            return "".join(self.unscored)
        missing = [f"{count} {state}" for state, count in self.unscored.items()]
        return ", ".join([f"n = {len(self.values)}", *missing] if self.values else missing)

    def fields(self) -> dict[str, Any]:
        """The unrounded numbers, by the ending that each adds to its column's name."""
        found: dict[str, Any] = {"": self.value}
        if interval := self.interval:
            found[" low"], found[" high"] = interval
        if (deviation := self.deviation) is not None:
            found[" deviation"] = deviation
        if self.leads:
            found[" n"] = len(self.values)
            found |= {f" {state}": count for state, count in self.unscored.items()}
        return found
