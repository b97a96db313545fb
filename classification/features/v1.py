"""The V1 filter bank of Wang et al.: odd and even Gaussian derivatives."""

import math
from collections.abc import Sequence
from functools import cached_property

import torch
from PIL.Image import Image
from torch import Tensor
from torch.nn import functional

from classification.base import Points
from classification.blocks.local import V1
from classification.devices import fast_dtype
from classification.features.pixels import fitted, stacked
from classification.features.points import DenseDescriptor, lattice, margin, packed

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
        return filter_bank(self.spec).to(self.device)

    def transform(self, images: Sequence[Image]) -> Points:
        values, positions = [], []
        for image in images:
            grey = fitted(image.convert("L"), longest=self.spec.longest, shortest=1)
            descriptors = self._describe(stacked([grey], self.device).float())
            values.append(descriptors.flatten(0, 1))
            positions.append(
                lattice(grey.size, descriptors.shape[:2], self.spec.stride, self.device)
            )
        return packed(values, positions)

    def _describe(self, grey: Tensor) -> Tensor:
        """From (1, height, width) to (rows, columns, filters)."""
        stride = self.spec.stride
        top, left = (margin(side, 1, stride) for side in grey.shape[1:])
        # Whole grey levels are exact in bfloat16, so the image is scaled only after filtering.
        centred = (grey - grey.mean().round())[None]
        deviation = (centred.square().mean() - centred.mean() ** 2).clamp(min=1).sqrt()
        weights = self.filters[:, None].to(
            fast_dtype(self.device), memory_format=torch.channels_last
        )
        padded = functional.pad(centred, [weights.shape[-1] // 2] * 4, mode="replicate")
        responses = functional.conv2d(padded[..., top:, left:].to(weights), weights, stride=stride)
        return compress_contrast(responses.float()[0].permute(1, 2, 0), deviation)
