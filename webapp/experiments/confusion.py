"""A result's confusion matrix, shaped for its page."""

from typing import NamedTuple

from classification.evaluation.mistakes import ConfusedPair, confused_pairs, most_confused_classes
from classification.results import Result

PAIRS_SHOWN = 8
WORST_CLASSES = 20
WIDTH, SMALLEST_CELL, LARGEST_CELL = 980, 15, 52  # pixels


class Label(NamedTuple):
    number: int
    name: str


class Cell(NamedTuple):
    row: int  # in the grid, whose first row and column hold the labels
    column: int
    true: Label
    answered: Label
    images: int
    share: float  # of the true class's test images


class Matrix(NamedTuple):
    """Only cells that hold images are listed: of 111 × 111, a few hundred."""

    labels: list[Label]
    cells: list[Cell]
    cell_size: int
    can_narrow: bool


def matrix(result: Result, *, worst: bool = False) -> Matrix:
    """Of all classes, or of only the most confused."""
    names = most_confused_classes(result, WORST_CLASSES) if worst else result.classes
    labels = [Label(result.classes.index(name), name) for name in names]
    cells = []
    for row, true in enumerate(labels, start=2):
        counts = result.confusion[true.number]
        cells += [
            Cell(row, column, true, answered, images, images / sum(counts))
            for column, answered in enumerate(labels, start=2)
            if (images := counts[answered.number])
        ]
    size = min(max(WIDTH // len(labels), SMALLEST_CELL), LARGEST_CELL)
    return Matrix(labels, cells, size, len(result.classes) > WORST_CLASSES)


def named_pairs(result: Result) -> list[tuple[str, str, ConfusedPair]]:
    pairs = confused_pairs(result.confusion)[:PAIRS_SHOWN]
    return [(result.classes[pair.first], result.classes[pair.second], pair) for pair in pairs]
