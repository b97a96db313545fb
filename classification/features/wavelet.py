"""The magnitudes in each band of a Daubechies 4 wavelet decomposition (Mallat, 1989)."""

from collections.abc import Collection, Iterator
from functools import cache, lru_cache

import torch
from torch import Tensor

from classification.blocks.descriptors import Wavelet
from classification.features.texture import TextureDescriptor

Band = tuple[int, str]  # the level, from 1, and one of KINDS

LOW_PASS = (
    0.2303778133088965,
    0.7148465705529157,
    0.6308807679298589,
    -0.027983769416859854,
    -0.18703481171909309,
    0.030841381835560764,
    0.0328830116668852,
    -0.010597401785069032,
)
HIGH_PASS = tuple((-1) ** tap * weight for tap, weight in enumerate(reversed(LOW_PASS)))
TAPS = len(LOW_PASS)
KINDS = (("approximation", "vertical"), ("horizontal", "diagonal"))  # [high down][high across]


def halve(maps: Tensor) -> tuple[Tensor, ...]:
    """Filter down the columns and keep every second row: the low and the high half.

    The halves come transposed, so that a second call filters the other way and turns them back.
    """
    count, height, width = maps.shape
    rows = maps.index_select(1, _mirrored_rows(height, maps.device))
    # As one tall map the windows need no copying; those that straddle two maps are dropped.
    windows, straddling = rows.flatten(0, 1).unfold(0, TAPS, 2).mT, TAPS // 2 - 1
    halves = maps.new_empty(len(windows) + straddling, 2, width)
    torch.matmul(_filters(maps.device), windows, out=halves[:-straddling])
    return halves.view(count, -1, 2, width)[:, :-straddling].permute(2, 0, 3, 1).unbind()


@lru_cache(maxsize=64)
def _mirrored_rows(height: int, device: torch.device) -> Tensor:
    """The rows that the filters pass over, reflected at the borders as often as it takes."""
    rows = torch.arange(2 - TAPS, height + height % 2 + TAPS - 2, device=device) % (2 * height)
    return torch.minimum(rows, 2 * height - 1 - rows)


@cache
def _filters(device: torch.device) -> Tensor:
    return torch.tensor([LOW_PASS, HIGH_PASS], device=device)


def decompose(images: Tensor, wanted: Collection[Band]) -> Iterator[tuple[Band, Tensor]]:
    """The wanted bands, by only the filterings that lead to them."""
    depth = max(level for level, _ in wanted)
    needed = {*wanted, *((level, "approximation") for level in range(1, depth))}
    for level in range(1, depth + 1):
        bands: dict[str, Tensor] = {}
        for half, kinds in zip(halve(images), KINDS, strict=True):
            if any((level, kind) in needed for kind in kinds):
                bands.update(zip(kinds, halve(half), strict=True))
        yield from (((level, kind), bands[kind]) for kind in bands if (level, kind) in wanted)
        images = bands.get("approximation", images)


def magnitudes(band: Tensor) -> dict[str, Tensor]:
    """The mean and the standard deviation of |coefficient|, for each image."""
    sizes = band.abs()
    mean = sizes.mean((1, 2))
    variance = sizes.sub_(mean[:, None, None]).square_().mean((1, 2))  # torch.var is far slower
    return {"mean": mean, "deviation": variance.sqrt()}


class WaveletBands(TextureDescriptor[Wavelet, tuple[Band, str]]):
    def features(self) -> dict[str, tuple[Band, str]]:
        details = ("horizontal", "vertical", "diagonal")
        bands = [(level, kind) for level in range(1, self.spec.levels + 1) for kind in details]
        return {
            f"wavelet {level} {kind} {statistic}": ((level, kind), statistic)
            for level, kind in [*bands, (self.spec.levels, "approximation")]
            for statistic in ("mean", "deviation")
        }

    def measure(self, pixels: Tensor, features: list[tuple[Band, str]]) -> Tensor:
        bands = decompose(pixels.float(), {band for band, _ in features})
        values = {band: magnitudes(coefficients) for band, coefficients in bands}
        return torch.stack([values[band][statistic] for band, statistic in features], dim=1)
