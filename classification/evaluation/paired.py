"""Whether two recipes really differ, judged on the same test images."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, stdtr

from classification.errors import InputError
from classification.evaluation.figures import BALANCED, Figure, Metric, leading_metric
from classification.evaluation.runs import Run, Series
from classification.results import Predictions

SIGNIFICANCE = 0.05
MOST_COMPARED = 12  # series; among more, few differences would survive the correction
WEIGHT_STEPS = 10  # class weights are rounded to this fraction of the largest class's weight

Repeats = Sequence[Predictions]


@dataclass(frozen=True)
class Comparison:
    ahead: Series
    behind: Series
    metric: Metric
    gap: float  # between their mean scores
    p: float  # after Holm's correction
    test: str

    @property
    def significant(self) -> bool:
        return self.p < SIGNIFICANCE

    @property
    def p_text(self) -> str:
        return "p < 0.001" if self.p < 0.001 else f"p = {self.p:.2g}"

    @property
    def verdict(self) -> str:
        ahead, behind, measure = self.ahead.title, self.behind.title, self.metric.title.lower()
        if math.isclose(self.gap, 0, abs_tol=1e-12):
            return f"{ahead} and {behind} have the same {measure}."
        gap = f"{100 * self.gap:.{1 if self.gap >= 0.001 else 2}f} points of {measure}"
        if self.significant:
            return f"{ahead} beats {behind} by {gap}: more than chance explains ({self.p_text})."
        return f"{ahead} leads {behind} by {gap}, but that could be chance ({self.p_text})."


def compare(series: Sequence[Series], read: Callable[[Run], Predictions]) -> list[Comparison]:
    """Test every pair, the best series first, correcting for how many pairs there are."""
    _check_comparable(series)
    metric = leading_metric(series)
    scored = sorted(
        (
            (Figure(metric, each).value or 0.0, each, [read(run) for run in each.runs])
            for each in series
        ),
        key=lambda entry: -entry[0],
    )
    pairs = list(combinations(scored, 2))
    tests = [_test(a, b, ours, theirs, metric) for (_, a, ours), (_, b, theirs) in pairs]
    corrected = holm([p for p, _ in tests])
    return [
        Comparison(a, b, metric, high - low, p, test)
        for ((high, a, _), (low, b, _)), (_, test), p in zip(pairs, tests, corrected, strict=True)
    ]


def sign_flip_p(differences: NDArray[np.int64]) -> float:
    """The exact two-sided p of a sum of independent differences, each as likely + as −.

    When every difference is 0 or ±1, this is McNemar's exact test.
    """
    sizes = np.abs(differences[differences != 0])
    if not sizes.size:
        return 1.0
    unit = np.gcd.reduce(sizes)
    total, observed = int(sizes.sum() // unit), abs(differences.sum()) // unit
    # The chance of each sum of the positive differences is a convolution of spaced binomials.
    spectrum = np.ones(1, complex)
    for size, count in Counter(sizes // unit).items():
        chances = np.zeros(total + 1)
        chances[: size * count + 1 : size] = _fair_binomial(count)
        spectrum = spectrum * np.fft.rfft(chances)
    chances = np.fft.irfft(spectrum, total + 1)
    as_extreme = np.abs(2 * np.arange(total + 1) - total) >= observed
    return float(chances[as_extreme].sum().clip(0, 1))


def corrected_t_p(differences: NDArray[np.float64], test_to_train: float) -> float:
    """Nadeau and Bengio's t-test, whose variance allows for repeats that share images."""
    n = len(differences)
    variance = differences.var(ddof=1) * (1 / n + test_to_train)
    return float(2 * stdtr(n - 1, -abs(differences.mean()) / math.sqrt(variance)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, which bounds the chance of even one false finding."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return stepped.clip(max=1)[np.argsort(order)].tolist()


def _fair_binomial(n: int) -> NDArray[np.float64]:
    heads = np.arange(n + 1)
    return np.exp(gammaln(n + 1) - gammaln(heads + 1) - gammaln(n - heads + 1) - n * math.log(2))


def _check_comparable(series: Sequence[Series]) -> None:
    if not 2 <= len(series) <= MOST_COMPARED:
        raise InputError(f"choose from 2 to {MOST_COMPARED} runs to compare")
    for each in series:
        if not each.complete:
            raise InputError(f"{each.title} cannot be compared until all its runs have a score")
        if (each.protocol, len(each.runs)) != (series[0].protocol, len(series[0].runs)):
            raise InputError(
                f"{series[0].title} ({series[0].protocol_title}) and {each.title} "
                f"({each.protocol_title}) were not run on the same splits, so no test can pair them"
            )


def _test(
    a: Series, b: Series, ours: Repeats, theirs: Repeats, metric: Metric
) -> tuple[float, str]:
    exact = "an exact test that swaps the two answers for whole groups of test images"
    gains = [_group_gains(x, y, metric) for x, y in zip(ours, theirs, strict=True)]
    if len({frozenset(repeat.keys) for repeat in ours}) == 1:
        # Repeats that test the very same images are one sample of images, not several.
        return sign_flip_p(np.sum(gains, axis=0)), exact
    differences = np.subtract(Figure(metric, a).values, Figure(metric, b).values)
    if np.ptp(differences) < 1e-12:  # too few repeats to show any spread
        return max(map(sign_flip_p, gains)), exact
    test_to_train = a.scores[0].n_test / a.scores[0].n_train
    name = "Nadeau and Bengio's t-test over repeats, which allows for their overlap"
    return corrected_t_p(differences, test_to_train), name


def _group_gains(ours: Predictions, theirs: Predictions, metric: Metric) -> NDArray[np.int64]:
    """For each group, how much more of the metric our answers earned, in whole steps."""
    if ours.keys != theirs.keys:
        raise InputError("these runs were not tested on the same images, so no test can pair them")
    gains = ours.correct.astype(np.int64) - theirs.correct
    if metric is BALANCED:
        support = np.bincount(ours.targets)
        gains *= np.rint(WEIGHT_STEPS * support.max() / support[ours.targets]).astype(np.int64)
    return np.bincount(ours.groups, gains).astype(np.int64)
