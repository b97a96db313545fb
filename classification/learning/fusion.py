"""Fusion by joining vectors."""

from typing import Self

import torch
from torch import Tensor

from classification.base import Fusion, Labels
from classification.blocks import FusionSpec
from classification.blocks.learning import Concatenate


class Joining[S: FusionSpec](Fusion[S]):
    """A fusion that keeps every feature, with one weight for each branch."""

    weights_: Tensor

    def transform(self, branches: dict[str, Tensor]) -> Tensor:
        joined = torch.cat(list(branches.values()), dim=1)
        widths = torch.tensor([b.shape[1] for b in branches.values()], device=self.device)
        return joined.mul_(self.weights_.repeat_interleave(widths))


class Concatenation(Joining[Concatenate]):
    def fit(self, branches: dict[str, Tensor], labels: Labels) -> Self:
        self.weights_ = torch.ones(len(branches), device=self.device)
        if self.spec.balance and len(branches) > 1:
            self.weights_ = equal_variances(branches)
        return self


def equal_variances(branches: dict[str, Tensor]) -> Tensor:
    """The weights that give each branch a total variance of 1."""
    variances = torch.stack([b.var(0, correction=0).sum() for b in branches.values()])
    return variances.where(variances > 1e-12, 1.0).rsqrt()
