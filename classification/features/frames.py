"""Descriptors of a wavelet frame: derivatives in four directions on each level of a pyramid.

Unlike a wavelet basis it keeps every response, so its statistics hardly change with a shift.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from classification.blocks.descriptors import Layout, WaveletFrames
from classification.features.pyramid import differences, pyramid
from classification.features.texture import Summary

# Grey levels added to mean responses before dividing, so that flat areas give steady values.
IMAGE_FLOOR = 0.05
CELL_FLOOR = 0.2


def responses(maps: Tensor) -> Tensor:
    """Four first and then four second derivatives: (images, 8, height, width)."""
    ahead, behind = differences(maps).chunk(2, dim=1)
    return torch.cat([ahead - behind, ahead + behind], dim=1)


def correlations(bands: Tensor) -> Tensor:
    """Of each pair of (images, bands, pixels); 0 where a band is constant."""
    centred = bands - bands.mean(2, keepdim=True)
    covariances = centred @ centred.mT / bands.shape[2]
    deviations = covariances.diagonal(dim1=1, dim2=2).sqrt() + IMAGE_FLOOR
    first, second = torch.triu_indices(bands.shape[1], bands.shape[1], 1, device=bands.device)
    return covariances[:, first, second] / (deviations[:, first] * deviations[:, second])


class FrameStatistics(Summary[WaveletFrames]):
    def statistics(self, pixels: Tensor) -> Iterator[tuple[str, Tensor]]:
        for scale, maps in pyramid(pixels.float(), self.spec.octaves):
            bands = responses(maps).flatten(2)
            sizes = bands.abs()
            mean = sizes.mean(2) + IMAGE_FLOOR
            rms = bands.square().mean(2).sqrt() + IMAGE_FLOOR
            yield f"frame {scale} strength", mean.mean(1).log()
            yield f"frame {scale} share", (mean / mean.mean(1, keepdim=True)).log()
            yield f"frame {scale} sparsity", (rms / mean).log()
            yield f"frame {scale} skew", bands.mul_(sizes).mean(2) / rms.square()
            with_brightness = torch.cat([sizes.sqrt_(), maps.flatten(1)[:, None]], dim=1)
            yield f"frame {scale} correlation", correlations(with_brightness)


class EdgeLayout(Summary[Layout]):
    def statistics(self, pixels: Tensor) -> Iterator[tuple[str, Tensor]]:
        for scale, maps in pyramid(pixels.float(), self.spec.octaves):
            cells = functional.adaptive_avg_pool2d(responses(maps).abs_(), self.spec.cells)
            cells += CELL_FLOOR
            strength = cells.mean(1, keepdim=True)
            yield f"layout {scale} share", (cells / strength).sqrt()
            yield f"layout {scale} strength", (strength / strength.mean((2, 3), keepdim=True)).log()
