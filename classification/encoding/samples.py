"""Preparing local descriptors for the encoders."""

import torch
from torch import Tensor

from classification.base import Points


def at_least_one_point(sample: Points) -> Points:
    """Stand a zero descriptor in for none, as from training images without a keypoint."""
    if len(sample.values):
        return sample
    values, positions, owners = (
        part.new_zeros(1, *part.shape[1:])
        for part in (sample.values, sample.positions, sample.owners)
    )
    return Points(values, positions, owners, sample.n_images)


def drawn(values: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """At most `count` of the rows, in random order."""
    rows = torch.randperm(len(values), generator=generator)[:count]
    return values.index_select(0, rows.to(values.device))


def points_per_image(points: Points) -> list[int]:
    return points.owners.bincount(minlength=points.n_images).tolist()
