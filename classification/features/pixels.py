"""From decoded images to tensors."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from PIL.Image import Image, Resampling
from torch import Tensor

from classification.data.parallel import map_ahead


def fitted(image: Image, *, longest: int, shortest: int) -> Image:
    """Shrink to at most `longest` pixels, then stretch any side that is under `shortest`."""
    scale = min(1.0, longest / max(image.size))
    width, height = (max(shortest, round(side * scale)) for side in image.size)
    return image.resize((width, height), Resampling.BILINEAR)


def stacked(images: Sequence[Image], device: torch.device) -> Tensor:
    """Images of one size and mode as uint8: (images, height, width), with a last axis if RGB."""
    return torch.from_numpy(np.stack([np.asarray(image) for image in images])).to(device)


def squeezed(images: Sequence[Image], size: tuple[int, int], device: torch.device) -> Tensor:
    """Whole images at one (width, height), as RGB from 0 to 1: (images, 3, height, width)."""
    spread = map if device.type == "cpu" else map_ahead  # one core cannot keep a GPU fed
    resized = spread(lambda image: image.resize(size, Resampling.BICUBIC).convert("RGB"), images)
    return stacked(list(resized), device).permute(0, 3, 1, 2).float().div_(255)


def by_size(
    images: Sequence[Image], describe: Callable[[Tensor], Tensor], device: torch.device
) -> list[Tensor]:
    """Call `describe` once on each stack of equally sized images; one result for each image."""
    stacks: dict[tuple[int, int], list[int]] = {}
    for position, image in enumerate(images):
        stacks.setdefault(image.size, []).append(position)
    results: dict[int, Tensor] = {}
    for positions in stacks.values():
        described = describe(stacked([images[position] for position in positions], device))
        results.update(zip(positions, described, strict=True))
    return [results[position] for position in range(len(images))]
