"""Local ternary patterns (Tan and Triggs, 2010), binned by uniformity (Ojala et al., 2002)."""

from collections.abc import Iterator
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from classification.blocks.descriptors import LocalPatterns
from classification.features.pyramid import differences, pyramid
from classification.features.texture import Summary, histograms

UNIFORM = 58  # of the 256 rings of eight bits, those with at most one run of ones
ROUNDING = 1e-3  # grey levels; a smaller difference is an error of the halving


def pattern_shares(bits: Tensor) -> Tensor:
    """From rings of 0 and 1, (images, 8, pixels), each uniform pattern's share, then the rest's."""
    codes = 2.0 ** torch.arange(8, device=bits.device) @ bits
    return histograms(codes, 256) @ _uniform_bins(bits.device)


@cache
def _uniform_bins(device: torch.device) -> Tensor:
    """(256, 59): the bin of each code, one-hot."""
    bits = torch.arange(256)[:, None] >> torch.arange(8) & 1
    uniform = (bits != bits.roll(1, dims=1)).sum(1) <= 2
    return functional.one_hot((uniform.cumsum(0) - 1).where(uniform, UNIFORM)).float().to(device)


class TernaryPatterns(Summary[LocalPatterns]):
    def statistics(self, pixels: Tensor) -> Iterator[tuple[str, Tensor]]:
        for scale, maps in pyramid(pixels.float(), self.spec.octaves):
            around = differences(maps).flatten(2)
            least = self.spec.threshold * around.abs().mean((1, 2), keepdim=True) + ROUNDING
            yield f"pattern {scale} brighter", pattern_shares(around.clone().gt_(least))
            yield f"pattern {scale} darker", pattern_shares(around.lt_(-least))
