"""Random crops, flips and changes of light, for a whole batch at once."""

import torch
from torch import Tensor
from torch.nn import functional

from classification.blocks.networks import Trained

DRAWS = 8  # random numbers that decide one view
MAX_ASPECT = 4 / 3


def augmented(pixels: Tensor, draws: Tensor, spec: Trained) -> Tensor:
    """A view of each image, (images, 3, size, size). `draws` is uniform, (images, DRAWS)."""
    area, aspect, left, top, mirror, upend, brightness, contrast = draws.to(pixels.device).T
    width, height = _crop_sides(area, aspect, spec.crop)
    frames = pixels.new_zeros(len(pixels), 2, 3)
    frames[:, 0, 0] = width * _sign(mirror, spec.flips != "none")
    frames[:, 1, 1] = height * _sign(upend, spec.flips == "both")
    frames[:, 0, 2] = (1 - width) * _centred(left)
    frames[:, 1, 2] = (1 - height) * _centred(top)
    grid = functional.affine_grid(frames, list(pixels.shape), align_corners=False)
    views = functional.grid_sample(pixels, grid, padding_mode="border", align_corners=False)
    return _relit(views, spec.jitter * _centred(brightness), spec.jitter * _centred(contrast))


def _crop_sides(area: Tensor, aspect: Tensor, smallest: float) -> tuple[Tensor, Tensor]:
    """Width and height as shares of the image's, keeping at least `smallest` of its area."""
    kept = smallest + (1 - smallest) * area
    ratio = (1 / kept).clamp(max=MAX_ASPECT) ** _centred(aspect)
    return (kept * ratio).sqrt(), (kept / ratio).sqrt()


def _relit(pixels: Tensor, brightness: Tensor, contrast: Tensor) -> Tensor:
    mean = pixels.mean((1, 2, 3), keepdim=True)
    gain = 1 + contrast.view_as(mean)
    return pixels.mul_(gain).add_(mean * (1 + brightness.view_as(mean) - gain)).clamp_(0, 1)


def _centred(draw: Tensor) -> Tensor:
    return 2 * draw - 1


def _sign(draw: Tensor, flipping: bool) -> Tensor:
    return torch.where((draw < 0.5) & flipping, -1.0, 1.0)
