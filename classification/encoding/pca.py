"""Principal components, and PACT's reduction of each cell by its own."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

from classification.base import Labels, Transformer
from classification.blocks.encoders import CellPca
from classification.features.census import CODES


def principal_axes(rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The mean of (rows, dimensions), and at most `count` axes as columns, the widest first.

    An axis along which the rows do not vary is arbitrary, so it is given as zeros.
    """
    mean = rows.double().mean(0)
    centred = rows - mean
    variances, axes = torch.linalg.eigh(centred.T @ centred)
    variances, axes = variances.flip(0)[:count], axes.flip(1)[:, :count]
    signs = axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()  # solvers differ in these
    return mean.float(), (axes * signs * (variances > 1e-12 * variances[0])).float()


class CellComponents(Transformer[CellPca]):
    means_: Tensor  # (cells, 256)
    axes_: Tensor  # (cells, 256, components)

    def fit(self, features: Tensor, labels: Labels, names: Sequence[str]) -> Self:
        fits = [
            principal_axes(self._prepared(cell), self.spec.components)
            for cell in features.split(CODES, dim=1)
        ]
        self.means_, self.axes_ = (torch.stack(arrays) for arrays in zip(*fits, strict=True))
        return self

    def transform(self, features: Tensor) -> Tensor:
        cells = zip(features.split(CODES, dim=1), self.means_, self.axes_, strict=True)
        return torch.cat(
            [(self._prepared(cell) - mean) @ axes for cell, mean, axes in cells], dim=1
        )

    def _prepared(self, histograms: Tensor) -> Tensor:
        return histograms.sqrt() if self.spec.root else histograms
