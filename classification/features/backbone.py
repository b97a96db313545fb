"""A frozen, pretrained network as a descriptor."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import torch
from PIL.Image import Image, Resampling
from torch import Tensor

from classification.base import Descriptor, Points
from classification.blocks.pretrained import Backbone
from classification.devices import fast_dtype
from classification.errors import InputError
from classification.features.pixels import squeezed
from classification.features.trunks import Trunk, load_trunk
from classification.runtime import Runtime


class FrozenBackbone(Descriptor[Backbone]):
    def __init__(self, spec: Backbone, runtime: Runtime, seed: int = 0) -> None:
        super().__init__(spec, runtime, seed)
        at_224_pixels = 4 if self.device.type == "cpu" else 128
        self.batch_size = max(1, round(at_224_pixels * (224 / spec.size) ** 2))

    @cached_property
    def trunk(self) -> Trunk:
        trunk = load_trunk(self.weights, self.spec.size)
        trunk.network.to(self.device, fast_dtype(self.device), memory_format=torch.channels_last)
        if self.device.type == "cpu" and fast_dtype(self.device) == torch.bfloat16:
            trunk.unfuse_attention()  # the fused kernel does not use the CPU's bfloat16 units
        return trunk

    def transform(self, images: Sequence[Image]) -> Tensor | Points:
        return self.transform_outputs(images, [self.spec])[0]

    def transform_outputs(
        self, images: Sequence[Image], specs: Sequence[Backbone]
    ) -> list[Tensor | Points]:
        whole = self._forward(images)
        outputs = {name: self._read(name, images, whole) for name in {s.output for s in specs}}
        return [outputs[spec.output] for spec in specs]

    def names(self, spec: Backbone) -> list[str]:
        return self.trunk.class_names if spec.output == "scores" else []

    def _forward(self, images: Sequence[Image]) -> Any:
        pixels = squeezed(images, (self.spec.size, self.spec.size), self.device)
        mean, deviation = pixels.new_tensor([self.trunk.mean, self.trunk.deviation])[
            ..., None, None
        ]
        pixels = pixels.sub_(mean).div_(deviation).to(fast_dtype(self.device))
        return self.trunk.activations(pixels)

    def _read(self, output: str, images: Sequence[Image], whole: Any) -> Tensor | Points:
        if output == "pooled":
            return self.trunk.pooled(whole).float()
        if output == "scores":
            return self._summed_probabilities(images, whole)
        return map_points(self.trunk.map(whole) if output == "map" else self.trunk.dense(whole))

    def _summed_probabilities(self, images: Sequence[Image], whole: Any) -> Tensor:
        if not self.trunk.class_names:
            raise InputError(
                f"{self.spec.model} has no classifier, so it gives no scores; "
                "choose one trained on ImageNet, such as timm/resnet50.a1_in1k"
            )
        total = torch.zeros(len(images), len(self.trunk.class_names), device=self.device)
        for grid in self.spec.crops:
            for row, column in product(range(grid), repeat=2):
                crops = [crop(image, grid, row, column, self.spec.size) for image in images]
                activations = whole if grid == 1 else self._forward(crops)
                total += self.trunk.logits(activations).float().softmax(1)
        return total


def crop(image: Image, grid: int, row: int, column: int, size: int) -> Image:
    width, height = image.width / grid, image.height / grid
    right, bottom = min((column + 1) * width, image.width), min((row + 1) * height, image.height)
    box = (column * width, row * height, right, bottom)
    return image.resize((size, size), Resampling.BICUBIC, box)


def map_points(maps: Tensor) -> Points:
    """(images, height, width, channels) as one point at the centre of each position."""
    count, height, width, _ = maps.shape
    axes = [(torch.arange(side, device=maps.device) + 0.5) / side for side in (height, width)]
    owners = torch.arange(count, device=maps.device).repeat_interleave(height * width)
    positions = torch.cartesian_prod(*axes).repeat(count, 1)
    return Points(maps.flatten(0, 2).float(), positions, owners, count)
