"""The cells of a spatial grid: level after level, each read like a page."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor

from classification.blocks.local import Grid


def spans(level: int, overlap: float) -> list[tuple[float, float]]:
    """`level` equal spans that cover 0 to 1, each sharing `overlap` of itself with the next."""
    step = 1 - overlap
    total = 1 + (level - 1) * step
    return [(index * step / total, (index * step + 1) / total) for index in range(level)]


def members(grid: Grid, positions: Tensor) -> Iterator[Tensor]:
    """For each cell, the indices of the (points, 2) positions that lie in it."""
    for level in grid.levels:
        rows, columns = (
            [(axis >= start) & (axis < end) for start, end in spans(level, grid.overlap)]
            for axis in positions.T.contiguous()
        )
        for in_row, in_column in product(rows, columns):
            yield (in_row & in_column).nonzero()[:, 0]


class Tiling(NamedTuple):
    """The pieces that the cells' borders cut an image into. Each cell is a union of such tiles."""

    borders: Tensor  # the inner ones, along either side
    cells: Tensor  # (cells, tiles): 1 where the tile lies in the cell

    def tiles_of_pixels(self, height: int, width: int) -> Tensor:
        """int32 (height, width)"""
        rows, columns = (
            torch.bucketize(
                torch.arange(0.5, side, device=self.borders.device) / side,
                self.borders,
                out_int32=True,
                right=True,
            )
            for side in (height, width)
        )
        return rows[:, None] * (len(self.borders) + 1) + columns


def tiling(grid: Grid, device: torch.device) -> Tiling:
    ends = [span for level in grid.levels for span in spans(level, grid.overlap)]
    borders = torch.tensor(ends, device=device).unique()
    middles = (borders[:-1] + borders[1:]) / 2
    cells = torch.zeros(grid.n_cells, len(middles) ** 2, device=device)
    for cell, tiles in enumerate(members(grid, torch.cartesian_prod(middles, middles))):
        cells[cell, tiles] = 1
    return Tiling(borders[1:-1], cells)
