"""Histograms of the census transform, for each cell of a grid."""

from collections.abc import Sequence
from itertools import product

import torch
from PIL.Image import Image
from torch import Tensor

from classification.base import Descriptor
from classification.blocks.local import Census
from classification.encoding.grid import Span, cells
from classification.features.pixels import by_size, fitted

CODES = 256
NEIGHBOURS = [corner for corner in product(range(3), repeat=2) if corner != (1, 1)]


def census_transform(grey: Tensor) -> Tensor:
    """A bit for each neighbour that the centre is at least as bright as, in reading order.

    From uint8 (images, height, width) to uint8 (images, height − 2, width − 2).
    """
    centre = grey[:, 1:-1, 1:-1]
    _, height, width = centre.shape
    codes = centre.new_zeros(centre.shape)
    for top, left in NEIGHBOURS:
        bit = centre >= grey[:, top : top + height, left : left + width]
        torch.add(bit.view(torch.uint8), codes, alpha=2, out=codes)
    return codes


def code_counts(codes: Tensor) -> Tensor:
    """From (images, height, width) to (images, 256)."""
    # Counting all images at once, each in bins of its own, saves a call for each.
    offsets = torch.arange(len(codes), dtype=torch.int32, device=codes.device) * CODES
    bins = codes.int().add_(offsets.view(-1, 1, 1))
    return bins.flatten().bincount(minlength=len(codes) * CODES).view(-1, CODES)


def _pixels(span: Span, side: int) -> slice:
    return slice(round(span[0] * side), round(span[1] * side))


class CensusHistograms(Descriptor[Census]):
    def transform(self, images: Sequence[Image]) -> Tensor:
        shortest = max(self.spec.levels) + 2  # every cell has a pixel with eight neighbours
        greys = [
            fitted(image.convert("L"), longest=self.spec.longest, shortest=shortest)
            for image in images
        ]
        return torch.stack(by_size(greys, self._histograms, self.device))

    def _histograms(self, grey: Tensor) -> Tensor:
        codes = census_transform(grey)
        _, height, width = codes.shape
        counts = torch.stack(
            [
                code_counts(codes[:, _pixels(rows, height), _pixels(columns, width)])
                for rows, columns in cells(self.spec)
            ],
            dim=1,
        )
        return (counts / counts.sum(-1, keepdim=True)).flatten(1)
