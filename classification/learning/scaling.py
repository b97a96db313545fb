"""Puts a branch's vectors on a common footing before fusion."""

from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from classification.base import Block
from classification.recipe import Branch

# A feature that varies less than this share of its size is constant but for rounding.
ROUNDING = 1e-6


class Scaler(Block[Branch]):
    def fit(self, features: Tensor) -> Self:
        if self.spec.chosen_scaling == "standard":
            deviation, self.mean_ = torch.std_mean(features, dim=0, correction=0)
            self.deviation_ = deviation.where(deviation > ROUNDING * self.mean_.abs(), 1.0)
        return self

    def transform(self, features: Tensor) -> Tensor:
        match self.spec.chosen_scaling:
            case "standard":
                return (features - self.mean_).div_(self.deviation_)
            case "unit":
                return functional.normalize(features)
            case "root":
                return functional.normalize(features.abs().sqrt_().copysign_(features))
            case "sum":
                return functional.normalize(features, p=1)
        return features

    @property
    def columnwise(self) -> bool:
        """Whether each output depends on its own input alone."""
        return self.spec.chosen_scaling in ("standard", "none")
