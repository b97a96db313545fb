"""Scores of answers against the truth, and their uncertainty."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from classification.results import ClassScore

Numbers = NDArray[np.int64]
Interval = tuple[float, float]

RESAMPLES = 2000
TAILS = (0.025, 0.975)


def confusion_matrix(targets: Numbers, answers: Numbers, n_classes: int) -> Numbers:
    """[true class][answered class]"""
    return np.bincount(targets * n_classes + answers, minlength=n_classes**2).reshape(n_classes, -1)


def balanced_accuracy(targets: Numbers, answers: Numbers) -> float:
    """The mean recall of the classes that occur."""
    sizes = np.bincount(targets)
    right = np.bincount(targets, targets == answers)
    return float(np.mean(right[sizes > 0] / sizes[sizes > 0]))


def class_scores(confusion: Numbers, classes: Sequence[str]) -> list[ClassScore]:
    columns = (classes, confusion.diagonal(), confusion.sum(1), confusion.sum(0))
    return [
        ClassScore(
            label=label,
            support=support,
            precision=right / answered if answered else None,
            recall=right / support if support else None,
            f1=2 * right / (support + answered) if support + answered else None,
        )
        for label, right, support, answered in zip(*columns, strict=True)
    ]


def intervals(targets: Numbers, answers: Numbers, groups: Numbers) -> tuple[Interval, Interval]:
    """95% percentile bootstrap intervals of accuracy and balanced accuracy, resampling groups."""
    groups = np.unique(groups, return_inverse=True)[1]
    count, right = int(groups.max()) + 1, targets == answers
    if right.all() or not right.any():
        return (exact := unanimous_interval(count, right=bool(right[0]))), exact
    random = np.random.default_rng(0)
    scores = np.empty((RESAMPLES, 2))
    for score in scores:
        copies = np.bincount(random.integers(count, size=count), minlength=count)[groups]
        sizes, hits = np.bincount(targets, copies), np.bincount(targets, copies * right)
        score[:] = hits.sum() / sizes.sum(), np.mean(hits[sizes > 0] / sizes[sizes > 0])
    (low, balanced_low), (high, balanced_high) = np.quantile(scores, TAILS, axis=0).tolist()
    return (low, high), (balanced_low, balanced_high)


def unanimous_interval(count: int, *, right: bool) -> Interval:
    """Clopper and Pearson's interval, since resampling equal outcomes would claim certainty."""
    bound = TAILS[0] ** (1 / count)
    return (bound, 1.0) if right else (0.0, 1 - bound)
