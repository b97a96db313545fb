"""What the descriptors that take named measurements of an image's pixels have in common."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import cv2
import torch
from PIL.Image import Image
from PIL.Image import new as new_image
from torch import Tensor

from classification.base import Descriptor
from classification.blocks.descriptors import GreyTextureSpec, TextureSpec
from classification.features.pixels import by_size, fitted, stacked
from classification.working_set import items_at_once

SHORTEST_SIDE = 16  # pixels; leaves room for the widest neighbourhood


class TextureDescriptor[S: TextureSpec, Feature](Descriptor[S]):
    """A subclass lists its features and measures any of them on a stack of images."""

    mode = "L"

    def features(self) -> dict[str, Feature]:
        """Each feature's name and what `measure` must know of it, in the order of the columns."""
        raise NotImplementedError

    def measure(self, pixels: Tensor, features: list[Feature]) -> Tensor:
        """(images, features) from uint8 (images, height, width), with a last axis if RGB."""
        raise NotImplementedError

    def names(self, spec: S) -> list[str]:
        return list(self.features())

    def transform(self, images: Sequence[Image]) -> Tensor:
        return self.transform_columns(images, range(len(self._features)))

    def transform_columns(self, images: Sequence[Image], columns: Sequence[int]) -> Tensor:
        wanted = [self._features[column] for column in columns]
        if not wanted or not images:
            return torch.zeros(len(images), len(wanted), device=self.device)

        def describe(stack: Tensor) -> Tensor:
            if isinstance(self.spec, GreyTextureSpec) and self.spec.equalise:
                for grey in stack.numpy():
                    cv2.equalizeHist(grey, dst=grey)
            blocks = stack.to(self.device).split(items_at_once(stack[0].numel(), self.device))
            return torch.cat([self.measure(block, wanted) for block in blocks]).float()

        return torch.stack(by_size(list(map(self._fitted, images)), describe, torch.device("cpu")))

    @cached_property
    def _features(self) -> list[Feature]:
        return list(self.features().values())

    def _fitted(self, image: Image) -> Image:
        image = image if image.mode == self.mode else image.convert(self.mode)
        # Bounding the area, not the longer side, keeps the detail of a long strip.
        longest = round(self.spec.size * math.sqrt(max(image.size) / min(image.size)))
        longest = min(longest, self.spec.size**2 // SHORTEST_SIDE)  # in case it must be widened
        return fitted(image, longest=longest, shortest=SHORTEST_SIDE)


class Summary[S: TextureSpec](TextureDescriptor[S, int]):
    """A descriptor whose features come out of one computation, and so are all measured at once."""

    def statistics(self, pixels: Tensor) -> Iterator[tuple[str, Tensor]]:
        """Named groups of features, each of shape (images, ...)."""
        raise NotImplementedError

    def features(self) -> dict[str, int]:
        blank = stacked([self._fitted(new_image(self.mode, (1, 1)))], self.device)
        names = [
            name if values.ndim == 1 else f"{name} {number + 1}"
            for name, values in self.statistics(blank)
            for number in range(values.numel())
        ]
        return {name: column for column, name in enumerate(names)}

    def measure(self, pixels: Tensor, features: list[int]) -> Tensor:
        groups = [values.reshape(len(pixels), -1) for _, values in self.statistics(pixels)]
        return torch.cat(groups, dim=1)[:, features]


def shifted(maps: Tensor, down: int, right: int, margin: int) -> Tensor:
    """For each pixel at least `margin` from the border, its neighbour at this offset."""
    height, width = maps.shape[-2:]
    rows = slice(margin + down, height - margin + down)
    return maps[..., rows, margin + right : width - margin + right]


def histograms(codes: Tensor, bins: int) -> Tensor:
    """The share of each whole number along the last axis: (..., codes) to (..., bins)."""
    counts = codes.new_zeros((*codes.shape[:-1], bins), dtype=torch.int32)
    counts.scatter_add_(-1, codes.long(), counts.new_ones(()).expand(codes.shape))
    return counts / max(1, codes.shape[-1])
