"""Where a run goes wrong, and where two runs part ways."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classification.results import Predictions, Result


class ConfusedPair(NamedTuple):
    """Two classes by number, and how often each was taken for the other."""

    first: int
    second: int
    first_as_second: int
    second_as_first: int


def confused_pairs(confusion: Sequence[Sequence[int]]) -> list[ConfusedPair]:
    """The pairs with any mistake between them, the worst first."""
    counts = np.array(confusion)
    pairs = []
    for a, b in np.argwhere(np.triu(counts + counts.T, 1)).tolist():
        first, second = (a, b) if counts[a, b] >= counts[b, a] else (b, a)
        pairs.append(
            ConfusedPair(first, second, confusion[first][second], confusion[second][first])
        )
    return sorted(pairs, key=lambda pair: -pair.first_as_second - pair.second_as_first)


def most_confused_classes(result: Result, count: int) -> list[str]:
    """The classes of the worst pairs, made up with others if there are too few mistakes."""
    ranked = [number for pair in confused_pairs(result.confusion) for number in pair[:2]]
    numbers = list(dict.fromkeys([*ranked, *range(len(result.classes))]))[:count]
    return sorted(result.classes[number] for number in numbers)


def surest_first(predictions: Predictions, chosen: NDArray[np.bool_]) -> list[int]:
    """The chosen images' rows. A mistake made with confidence is often a wrong label."""
    rows = np.flatnonzero(chosen)
    return rows[np.argsort(-predictions.top_probabilities[rows, 0], kind="stable")].tolist()


def recalls(repeats: Sequence[Predictions], n_classes: int) -> NDArray[np.float64]:
    """Each class's share of right answers over all repeats; NaN if it was never tested."""
    targets = np.concatenate([each.targets for each in repeats])
    correct = np.concatenate([each.correct for each in repeats])
    with np.errstate(invalid="ignore"):
        return np.bincount(targets, correct, n_classes) / np.bincount(targets, None, n_classes)
