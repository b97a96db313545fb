"""What descriptors of many points an image have in common."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import torch
from torch import Tensor

from classification.base import Descriptor, Points
from classification.blocks.local import MOST_LOCAL_VALUES, DenseSpec

D = TypeVar("D", bound=DenseSpec)


class DenseDescriptor(Descriptor[D]):
    """Takes fewer images at a time the more points each can have."""

    @cached_property
    def batch_size(self) -> int:  # type: ignore[override]
        return max(1, min(16, MOST_LOCAL_VALUES // 4 // self.spec.most_values))


def packed(values: Sequence[Tensor], positions: Sequence[Tensor]) -> Points:
    """Join each image's (points, dimensions) descriptors and (points, 2) positions."""
    owners = [torch.full((len(own),), image, device=own.device) for image, own in enumerate(values)]
    joined = values[0] if len(values) == 1 else torch.cat([*values])  # spares a large copy
    return Points(joined, torch.cat([*positions]), torch.cat(owners), len(values))


def lattice(
    size: tuple[int, int], shape: Sequence[int], stride: int, device: torch.device
) -> Tensor:
    """Positions of a lattice of (rows, columns) points centred in a (width, height) image."""
    y, x = (
        (torch.arange(count, device=device) - (count - 1) / 2) * (stride / side) + 0.5
        for side, count in zip(size[::-1], shape, strict=True)
    )
    return torch.cartesian_prod(y, x)


def margin(side: int, window: int, stride: int) -> int:
    """Pixels to skip so that the windows along one side are centred."""
    return (side - window) % stride // 2
