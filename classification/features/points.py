"""What descriptors of many points an image have in common."""

from collections.abc import Sequence
from itertools import batched

import torch
from PIL.Image import Image
from torch import Tensor

from classification.base import Descriptor, Points
from classification.blocks.local import MOST_LOCAL_VALUES, DenseSpec
from classification.features.pixels import by_size, fitted
from classification.runtime import Runtime
from classification.working_set import items_at_once


class DenseDescriptor[D: DenseSpec](Descriptor[D]):
    """Describes the square windows of a lattice that is centred in the grey image."""

    def __init__(self, spec: D, runtime: Runtime, seed: int = 0) -> None:
        super().__init__(spec, runtime, seed)
        room = MOST_LOCAL_VALUES // 4 if self.device.type == "cpu" else MOST_LOCAL_VALUES * 8
        self.batch_size = max(1, min(self.batch_size // 2, room // spec.most_values))

    @property
    def window(self) -> int:
        """Its side in pixels."""
        return 1

    def describe(self, grey: Tensor, top: int, left: int) -> Tensor:
        """From (images, height, width) to (images, rows, columns, dimensions).

        The first window starts at `top` and `left`.
        """
        raise NotImplementedError

    def transform(self, images: Sequence[Image]) -> Points:
        longest, stride = self.spec.longest, self.spec.stride
        greys = [fitted(i.convert("L"), longest=longest, shortest=self.window) for i in images]
        at_once = items_at_once(max(grey.width * grey.height for grey in greys) * 4, self.device)
        maps = []
        for some in batched(greys, at_once):
            maps += by_size(some, self._describe_centred, self.device)
        shapes = {grey.size: own.shape[:2] for grey, own in zip(greys, maps, strict=True)}
        lattices = {size: lattice(size, shapes[size], stride, self.device) for size in shapes}
        return packed([own.flatten(0, 1) for own in maps], [lattices[grey.size] for grey in greys])

    def _describe_centred(self, grey: Tensor) -> Tensor:
        top, left = ((side - self.window) % self.spec.stride // 2 for side in grey.shape[1:])
        return self.describe(grey.float(), top, left)


def packed(values: Sequence[Tensor], positions: Sequence[Tensor]) -> Points:
    """Join each image's (points, dimensions) descriptors and (points, 2) positions."""
    owners = [torch.full((len(own),), image, device=own.device) for image, own in enumerate(values)]
    joined = values[0] if len(values) == 1 else torch.cat([*values])  # spares a large copy
    return Points(joined, torch.cat([*positions]), torch.cat(owners), len(values))


def lattice(
    size: tuple[int, int], shape: Sequence[int], stride: int, device: torch.device
) -> Tensor:
    """Positions of a lattice of (rows, columns) points centred in a (width, height) image."""
    y, x = (
        (torch.arange(count, device=device) - (count - 1) / 2) * (stride / side) + 0.5
        for side, count in zip(size[::-1], shape, strict=True)
    )
    return torch.cartesian_prod(y, x)
