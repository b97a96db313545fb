"""The cells of a spatial grid: level after level, each read like a page."""

from collections.abc import Iterator
from itertools import product

from torch import Tensor

from classification.blocks.local import Grid

Span = tuple[float, float]  # start and end, as shares of the image's side


def spans(level: int, overlap: float) -> list[Span]:
    """`level` equal spans that cover a side, each sharing `overlap` of itself with the next."""
    step = 1 - overlap
    total = 1 + (level - 1) * step
    return [(index * step / total, (index * step + 1) / total) for index in range(level)]


def cells(grid: Grid) -> Iterator[tuple[Span, Span]]:
    """The rows and the columns that each cell spans."""
    for level in grid.levels:
        yield from product(spans(level, grid.overlap), repeat=2)


def members(grid: Grid, positions: Tensor) -> Iterator[Tensor]:
    """For each cell, the indices of the (points, 2) positions that lie in it."""
    for level in grid.levels:
        rows, columns = (
            [(axis >= start) & (axis < end) for start, end in spans(level, grid.overlap)]
            for axis in positions.T.contiguous()
        )
        for in_row, in_column in product(rows, columns):
            yield (in_row & in_column).nonzero()[:, 0]
