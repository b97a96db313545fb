"""An image at several scales, and each pixel's neighbours there."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from classification.features.texture import shifted

COMPASS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))  # down, right
SMALLEST_SIDE = 4  # pixels; a side stops shrinking here


def pyramid(maps: Tensor, octaves: int) -> Iterator[tuple[str, Tensor]]:
    """The (images, height, width) maps and their successive halvings, each named by its scale."""
    for octave in range(octaves):
        if octave:
            size = [max(SMALLEST_SIDE, side // 2) for side in maps.shape[1:]]
            maps = functional.interpolate(maps[None], size, mode="bilinear", antialias=True)[0]
        yield f"{2**octave} px", maps


def differences(maps: Tensor, distance: int = 1) -> Tensor:
    """Each neighbour less the pixel, round the compass: (images, 8, height, width).

    Directions 4 apart are opposite. The borders are mirrored, so that they are measured too.
    """
    padded = functional.pad(maps, [distance] * 4, mode="reflect")
    around = maps.new_empty(len(maps), len(COMPASS), *maps.shape[1:])
    for (down, right), difference in zip(COMPASS, around.unbind(1), strict=True):
        neighbours = shifted(padded, down * distance, right * distance, distance)
        torch.sub(neighbours, maps, out=difference)
    return around
