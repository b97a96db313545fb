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
from classification.features.pixels import fitted, stacked
from classification.features.points import DenseDescriptor, lattice, margin, packed

WEBER_CONTRAST = 0.03  # responses grow linearly below this length, and logarithmically above


def oriented_filters(sigma: float, elongation: float, orientations: int) -> Tensor:
    """G′σ1(y)·Gσ2(x), then G″σ1(y)·Gσ2(x), at each orientation: (filters, side, side).

    Each has mean 0 and L1 norm 1.
    """
    radius = round(3 * sigma * elongation)
    offsets = torch.arange(-radius, radius + 1, dtype=torch.float64)
    rows, columns = offsets[:, None], offsets[None, :]
    angles = torch.arange(orientations, dtype=torch.float64).view(-1, 1, 1) * math.pi / orientations
    x = (columns * angles.cos() + rows * angles.sin()) / (sigma * elongation)
    y = (rows * angles.cos() - columns * angles.sin()) / sigma
    gaussian = torch.exp(-(x**2 + y**2) / 2)
    filters = torch.cat([-y * gaussian, (y**2 - 1) * gaussian])
    filters -= filters.mean((1, 2), keepdim=True)
    return (filters / filters.abs().sum((1, 2), keepdim=True)).float()


def standardised(grey: Tensor) -> Tensor:
    """Mean 0 and deviation 1; less than one grey level of deviation is not amplified."""
    centred = grey - grey.mean()
    return centred.div_(centred.square().mean().sqrt().clamp(min=1))


def compress_contrast(responses: Tensor) -> Tensor:
    """r · log(1 + ‖r‖ / 0.03) / ‖r‖ along the last axis, in place."""
    length = torch.linalg.vector_norm(responses, dim=-1, keepdim=True).clamp_(min=1e-12)
    return responses.mul_(torch.log1p(length / WEBER_CONTRAST) / length)


class V1Filters(DenseDescriptor[V1]):
    @cached_property
    def banks(self) -> list[Tensor]:
        """One for each scale, so that small filters are not padded to the size of the largest."""
        spec = self.spec
        sigmas = [2 ** (scale / 2) for scale in range(spec.scales)]
        return [
            oriented_filters(sigma, spec.elongation, spec.orientations).to(self.device)
            for sigma in sigmas
        ]

    def transform(self, images: Sequence[Image]) -> Points:
        values, positions = [], []
        for image in images:
            grey = fitted(image.convert("L"), longest=self.spec.longest, shortest=1)
            responses = self.responses(stacked([grey], self.device).float())
            values.append(compress_contrast(responses).flatten(0, 1))
            positions.append(lattice(grey.size, responses.shape[:2], self.spec.stride, self.device))
        return packed(values, positions)

    def responses(self, grey: Tensor) -> Tensor:
        """From (1, height, width) to (rows, columns, filters)."""
        stride = self.spec.stride
        top, left = (margin(side, 1, stride) for side in grey.shape[1:])
        image = standardised(grey)[None]
        maps = []
        for bank in self.banks:
            padded = functional.pad(image, [bank.shape[-1] // 2] * 4, mode="replicate")
            weights = bank[:, None].to(memory_format=torch.channels_last)
            filtered = functional.conv2d(padded[..., top:, left:], weights, stride=stride)
            maps.append(filtered[0].permute(1, 2, 0))
        return torch.cat(maps, dim=-1)
