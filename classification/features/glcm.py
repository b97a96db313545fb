"""Statistics of the grey-level co-occurrence matrix (Haralick, 1973)."""

from collections.abc import Callable
from itertools import product

import torch
from torch import Tensor

from classification.blocks.descriptors import Glcm
from classification.features.texture import TextureDescriptor, histograms

Step = tuple[int, int]  # pixels down, which is never negative, and to the right
Statistic = Callable[[Tensor], Tensor]  # (..., levels, levels) to (...)

DIRECTIONS: dict[int, Step] = {0: (0, 1), 45: (1, -1), 90: (1, 0), 135: (1, 1)}  # by degrees


def cooccurrences(maps: Tensor, levels: int, step: Step) -> Tensor:
    """P(i, j): the share of pixel pairs `step` apart, in either order, with levels i and j.

    `maps` is (..., height, width), whole numbers below `levels`; gives (..., levels, levels).
    """
    down, right = step
    height, width = maps.shape[-2:]
    maps = maps.to(torch.uint8 if levels <= 16 else torch.int32)  # the least that holds a pair
    first = maps[..., : height - down, max(0, -right) : width - max(0, right)]
    second = maps[..., down:, max(0, right) : width - max(0, -right)]
    pairs = torch.add(second, first, alpha=levels).flatten(-2)
    counts = histograms(pairs, levels**2).unflatten(-1, (levels, levels))
    return (counts + counts.mT) / 2


def contrast(p: Tensor) -> Tensor:
    """Σ P(i, j) (i − j)²"""
    return (p * _squared_gaps(p)).sum((-2, -1))


def correlation(p: Tensor) -> Tensor:
    """Σ P(i, j) (i − μ)(j − μ) / σ², which for a symmetric P is 1 − contrast / 2σ²."""
    shares, levels = p.sum(-1), torch.arange(p.shape[-1], device=p.device)
    mean = (shares * levels).sum(-1, keepdim=True)
    variance = (shares * (levels - mean).square()).sum(-1)
    return 1 - contrast(p) / (2 * variance).clamp(min=1e-12)  # 1 for a constant image


def energy(p: Tensor) -> Tensor:
    """√Σ P(i, j)²"""
    return torch.linalg.vector_norm(p, dim=(-2, -1))


def homogeneity(p: Tensor) -> Tensor:
    """Σ P(i, j) / (1 + (i − j)²)"""
    return (p / (1 + _squared_gaps(p))).sum((-2, -1))


def entropy(p: Tensor) -> Tensor:
    """−Σ P(i, j) ln P(i, j)"""
    return torch.special.entr(p).sum((-2, -1))


def _squared_gaps(p: Tensor) -> Tensor:
    levels = torch.arange(p.shape[-1], device=p.device, dtype=p.dtype)
    return (levels[:, None] - levels).square()


class Cooccurrence(TextureDescriptor[Glcm, tuple[Statistic, Step]]):
    def features(self) -> dict[str, tuple[Statistic, Step]]:
        statistics = (contrast, correlation, energy, homogeneity)
        distances = [2**octave for octave in range(self.spec.scales)]
        return {
            f"GLCM {statistic.__name__} {angle}° d={d}": (statistic, (d * down, d * right))
            for d, statistic, (angle, (down, right)) in product(
                distances, statistics, DIRECTIONS.items()
            )
        }

    def measure(self, pixels: Tensor, features: list[tuple[Statistic, Step]]) -> Tensor:
        levels = self.spec.levels
        maps = (pixels * (levels / 256)).byte()
        steps = sorted({step for _, step in features})
        matrices = torch.stack([cooccurrences(maps, levels, step) for step in steps])
        values = {statistic: statistic(matrices) for statistic in {s for s, _ in features}}
        return torch.stack([values[s][steps.index(step)] for s, step in features], dim=1)
