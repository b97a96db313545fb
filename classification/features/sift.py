"""Lowe's SIFT descriptor: on a lattice in torch, or at keypoints by OpenCV."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor
from torch.nn import functional

from classification.base import Descriptor, Points
from classification.blocks.local import DenseSift, Sift
from classification.features.pixels import fitted
from classification.features.points import DenseDescriptor, packed

ORIENTATIONS = 8
BINS = 4  # along each side of a patch
FAINTEST = 2.0  # grey levels a pixel; a patch with weaker gradients keeps a length under 1


def orientation_maps(grey: Tensor) -> Tensor:
    """Share each pixel's gradient between the two nearest of 8 directions, anticlockwise.

    From (images, height, width) to (images, height, width, 8).
    """
    down, right = torch.gradient(grey, dim=(1, 2))
    direction = torch.atan2(-down, right) * (ORIENTATIONS / (2 * math.pi))
    lower = direction.floor()
    strength = torch.hypot(down, right)
    upper_share = (direction - lower) * strength
    index = lower.long()[..., None]
    maps = grey.new_zeros(*grey.shape, ORIENTATIONS)
    maps.scatter_(3, index & (ORIENTATIONS - 1), (strength - upper_share)[..., None])
    return maps.scatter_(3, (index + 1) & (ORIENTATIONS - 1), upper_share[..., None])


def spatial_bins(maps: Tensor, width: int, step: int) -> Tensor:
    """Bilinear sums of those maps over bins of this width, one starting every `step`."""
    reach = width // 2  # into each neighbouring bin
    offsets = torch.arange(-reach, width + reach, device=maps.device) - (width - 1) / 2
    triangle = (1 - offsets.abs() / width) / width
    kernel = triangle.outer(triangle).repeat(ORIENTATIONS, 1, 1, 1)
    planes = maps.permute(0, 3, 1, 2)
    sums = functional.conv2d(planes, kernel, stride=step, padding=reach, groups=ORIENTATIONS)
    return sums.permute(0, 2, 3, 1)


def normalised(histograms: Tensor, *, root: bool, faintest: float) -> Tensor:
    """Lowe's unit length with bins capped at 0.2, or RootSIFT's square root of their shares.

    A histogram shorter than `faintest` shrinks towards zero, so that noise is not amplified.
    """
    length = torch.linalg.vector_norm(histograms, dim=-1, keepdim=True).clamp(min=1e-12)
    capped = (histograms / length).clamp_(max=0.2)
    if root:
        capped = capped.sqrt_()
    return functional.normalize(capped, dim=-1).mul_((length / faintest).clamp(max=1))


class DenseSiftDescriptor(DenseDescriptor[DenseSift]):
    @property
    def window(self) -> int:
        return self.spec.patch

    def describe(self, grey: Tensor, top: int, left: int) -> Tensor:
        """The 128 values are ordered by a patch's row of bins, its column, then direction."""
        patch, stride = self.spec.patch, self.spec.stride
        width = patch // BINS
        step = math.gcd(width, stride)  # neighbouring patches share bins
        bins = spatial_bins(orientation_maps(grey[:, top:, left:]), width, step)
        for axis in (1, 2):
            windows = bins.unfold(axis, (patch - width) // step + 1, stride // step)
            bins = windows[..., :: width // step]
        histograms = bins.movedim(3, -1).flatten(3)
        return normalised(histograms, root=self.spec.root, faintest=FAINTEST)


class KeypointSift(Descriptor[Sift]):
    def transform(self, images: Sequence[Image]) -> Points:
        values, positions = zip(*map(self._describe, images), strict=True)
        return packed(values, positions)

    def _describe(self, image: Image) -> tuple[Tensor, Tensor]:
        spec = self.spec
        grey = fitted(image.convert("L"), longest=spec.longest, shortest=16)
        detector = cv2.SIFT.create(nfeatures=spec.keypoints, contrastThreshold=spec.contrast)
        keypoints, found = detector.detectAndCompute(np.asarray(grey), None)
        # OpenCV keeps every keypoint that ties with the weakest, as a repeating pattern's all do.
        strongest = sorted(
            range(len(keypoints)), key=lambda i: (-keypoints[i].response, keypoints[i].pt)
        )[: spec.keypoints]
        histograms = found[strongest] if strongest else np.zeros((0, 128))
        centres = np.reshape([keypoints[i].pt for i in strongest], (-1, 2))
        values, positions = (
            torch.tensor(array, dtype=torch.float32, device=self.device)
            for array in (histograms, (centres[:, ::-1] + 0.5) / grey.size[::-1])
        )
        return normalised(values, root=spec.root, faintest=1), positions
