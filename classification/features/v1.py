"""The V1 filter bank of Wang et al.: odd and even Gaussian derivatives."""

import math
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from classification.blocks.local import V1
from classification.devices import fast_dtype
from classification.features.points import DenseDescriptor

WEBER_CONTRAST = 0.03  # responses grow linearly below this length, and logarithmically above


def oriented_filters(sigma: float, elongation: float, orientations: int, radius: int) -> Tensor:
    """G′σ1(y)·Gσ2(x), then G″σ1(y)·Gσ2(x), at each orientation: (filters, side, side).

    Each has mean 0 and L1 norm 1.
    """
    offsets = torch.arange(-radius, radius + 1, dtype=torch.float64)
    rows, columns = offsets[:, None], offsets[None, :]
    angles = torch.arange(orientations, dtype=torch.float64).view(-1, 1, 1) * math.pi / orientations
    x = (columns * angles.cos() + rows * angles.sin()) / (sigma * elongation)
    y = (rows * angles.cos() - columns * angles.sin()) / sigma
    gaussian = torch.exp(-(x**2 + y**2) / 2)
    filters = torch.cat([-y * gaussian, (y**2 - 1) * gaussian])
    filters -= filters.mean((1, 2), keepdim=True)
    return (filters / filters.abs().sum((1, 2), keepdim=True)).float()


def filter_bank(spec: V1) -> Tensor:
    """The filters of every scale, the finest first."""
    sigmas = [2 ** (scale / 2) for scale in range(spec.scales)]
    radius = round(2.5 * sigmas[-1] * spec.elongation)  # beyond lies a hundredth of the weight
    return torch.cat(
        [oriented_filters(sigma, spec.elongation, spec.orientations, radius) for sigma in sigmas]
    )


def compress_contrast(responses: Tensor, deviation: Tensor) -> Tensor:
    """r · log(1 + ‖r‖ / 0.03) / ‖r‖ along the last axis, in place; r is responses / deviation."""
    length = torch.linalg.vector_norm(responses, dim=-1, keepdim=True).clamp_(min=1e-12)
    return responses.mul_(torch.log1p(length / (WEBER_CONTRAST * deviation)).div_(length))


class V1Filters(DenseDescriptor[V1]):
    @cached_property
    def filters(self) -> Tensor:
        bank = filter_bank(self.spec)[:, None]
        return bank.to(self.device, fast_dtype(self.device), memory_format=torch.channels_last)

    def describe(self, grey: Tensor, top: int, left: int) -> Tensor:
        # Whole grey levels are exact in bfloat16, so the image is scaled only after filtering.
        grey, axes = grey[:, None], (1, 2, 3)
        mean = grey.mean(axes, keepdim=True)
        deviation = (grey - mean).square_().mean(axes, keepdim=True).clamp(min=1).sqrt()
        radius = self.filters.shape[-1] // 2
        padded = functional.pad(grey - mean.round(), [radius] * 4, mode="replicate")
        shifted = padded[..., top:, left:].to(self.filters)
        responses = functional.conv2d(shifted, self.filters, stride=self.spec.stride)
        return compress_contrast(responses.float().permute(0, 2, 3, 1), deviation)
