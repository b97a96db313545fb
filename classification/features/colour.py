"""Colour histograms. Hue means nothing in a grey pixel, so those are binned by brightness alone."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from classification.blocks.descriptors import Colour
from classification.features.texture import Summary, histograms

GREYS = 16
SHADES = 3  # of brightness, for each hue and saturation
SATURATIONS = (0.04, 0.12, 0.3)  # where each bin starts; below the first a pixel is grey
DARKNESS_FLOOR = 38  # grey levels added to R + G + B, so that noise in shadows has no colour


def colour_bins(pixels: Tensor, hues: int) -> Tensor:
    """The bin of each RGB pixel: a grey level, or a hue, a saturation and a shade."""
    red, green, blue = channels = pixels.movedim(-1, 0).contiguous().float()
    red_green, yellow_blue = red - green, (red + green - 2 * blue) / math.sqrt(3)
    chroma = torch.hypot(red_green, yellow_blue) / (channels.sum(0) + DARKNESS_FLOOR)
    saturation = torch.bucketize(chroma, chroma.new_tensor(SATURATIONS))
    hue = (torch.atan2(yellow_blue, red_green) * (hues / math.tau)).round() % hues
    brightness = channels.amax(0) / 256
    coloured = (hue * len(SATURATIONS) + saturation - 1) * SHADES + (brightness * SHADES).floor()
    return torch.where(saturation == 0, brightness * GREYS, GREYS + coloured).long()


class ColourHistograms(Summary[Colour]):
    mode = "RGB"

    def statistics(self, pixels: Tensor) -> Iterator[tuple[str, Tensor]]:
        bins = colour_bins(pixels, self.spec.hues)
        count = GREYS + self.spec.hues * len(SATURATIONS) * SHADES
        rows, columns = (side // 4 for side in bins.shape[1:])
        yield "colour", histograms(bins.flatten(1), count)
        yield "middle colour", histograms(bins[:, rows:-rows, columns:-columns].flatten(1), count)
