"""Histograms of the census transform, for each cell of a grid."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product

import torch
from PIL.Image import Image
from torch import Tensor

from classification.base import Descriptor
from classification.blocks.local import Census
from classification.encoding.grid import Tiling, tiling
from classification.features.pixels import by_size, fitted
from classification.working_set import items_at_once

CODES = 256
NEIGHBOURS = [corner for corner in product(range(3), repeat=2) if corner != (1, 1)]


def census_transform(grey: Tensor) -> Tensor:
    """A bit for each neighbour that the centre is at least as bright as, in reading order.

    From uint8 (images, height, width) to uint8 (images, height − 2, width − 2).
    """
    count, height, width = grey.shape
    # As one long row, every neighbour is a contiguous shift; the wrapped borders are cut off after.
    pixels = grey.flatten()
    centre = pixels[width + 1 : -width - 1]
    codes = torch.zeros_like(centre)
    for top, left in NEIGHBOURS:
        bit = centre >= pixels.narrow(0, top * width + left, len(centre))
        torch.add(bit.view(torch.uint8), codes, alpha=2, out=codes)
    return codes.as_strided((count, height - 2, width - 2), (height * width, width, 1))


class CensusHistograms(Descriptor[Census]):
    def transform(self, images: Sequence[Image]) -> Tensor:
        shortest = max(self.spec.levels) + 2  # every cell has a pixel with eight neighbours
        greys = [
            fitted(image.convert("L"), longest=self.spec.longest, shortest=shortest)
            for image in images
        ]
        in_tiles = torch.stack(by_size(greys, self._counts, self.device)).float()
        in_cells = self.tiling.cells @ in_tiles
        return (in_cells / in_cells.sum(-1, keepdim=True).clamp(min=1)).flatten(1)

    @cached_property
    def tiling(self) -> Tiling:
        return tiling(self.spec, self.device)

    def _counts(self, grey: Tensor) -> Tensor:
        """(images, tiles, CODES). A pixel is counted once, however many cells it lies in."""
        codes = census_transform(grey)
        first_bins = self.tiling.tiles_of_pixels(*codes.shape[1:]).mul_(CODES)
        n_bins = self.tiling.cells.shape[1] * CODES
        counts = []
        for block in codes.split(items_at_once(first_bins.numel(), self.device)):
            starts = torch.arange(len(block), dtype=torch.int32, device=self.device) * n_bins
            bins = block.int().add_(first_bins).add_(starts[:, None, None])
            counts.append(bins.flatten().bincount(minlength=len(block) * n_bins))
        return torch.cat(counts).view(len(codes), -1, CODES)
