"""Which objects a pretrained detector finds in an image."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from PIL.Image import Image, Resampling
from torch import Tensor

from classification.base import Descriptor, Points
from classification.blocks.context import Objects
from classification.devices import fast_dtype
from classification.features.hub import load_transformers, read_config
from classification.features.pixels import by_size
from classification.runtime import Runtime
from classification.weights import CONFIGS

UNUSED_LABEL = "N/A"


def box_probabilities(logits: Tensor, n_labels: int) -> Tensor:
    """DETR adds a class for "no object"; its successors judge each class on its own."""
    return logits.sigmoid() if logits.shape[-1] == n_labels else logits.softmax(-1)[..., :n_labels]


class DetectedObjects(Descriptor[Objects]):
    def __init__(self, spec: Objects, runtime: Runtime, seed: int = 0) -> None:
        super().__init__(spec, runtime, seed)
        self.batch_size = 2 if self.device.type == "cpu" else 32

    @cached_property
    def detector(self) -> Any:
        from transformers import AutoModelForObjectDetection

        detector: Any = load_transformers(self.weights, AutoModelForObjectDetection)
        return detector.requires_grad_(False).to(
            self.device, fast_dtype(self.device), memory_format=torch.channels_last
        )

    def transform(self, images: Sequence[Image]) -> Tensor | Points:
        return self.transform_outputs(images, [self.spec])[0]

    def transform_outputs(
        self, images: Sequence[Image], specs: Sequence[Objects]
    ) -> list[Tensor | Points]:
        prepared = [self._prepared(image) for image in images]
        boxes = torch.stack(by_size(prepared, self._detect, self.device))
        return [boxes.sum(1) if spec.output == "counts" else boxes.amax(1) for spec in specs]

    def names(self, spec: Objects) -> list[str]:
        return list(self._labels.values())

    @cached_property
    def _labels(self) -> dict[int, str]:
        labels = sorted(self.detector.config.id2label.items())
        return {number: name for number, name in labels if name != UNUSED_LABEL}

    @cached_property
    def _normalisation(self) -> Tensor:
        """The mean and the deviation of pixels from 0 to 255, (2, 3)."""
        stated = read_config(self.weights, CONFIGS[1])
        pair = stated["image_mean"], stated["image_std"]
        chosen = pair if stated.get("do_normalize", True) else ((0, 0, 0), (1, 1, 1))
        return 255 * torch.tensor(chosen, device=self.device)

    def _prepared(self, image: Image) -> Image:
        """Two shapes, lying and standing, batch without the padding that would change answers."""
        longer, shorter = self.spec.size, self.spec.size * 3 // 4
        size = (longer, shorter) if image.width >= image.height else (shorter, longer)
        return image.resize(size, Resampling.BICUBIC).convert("RGB")

    def _detect(self, pixels: Tensor) -> Tensor:
        """(images, height, width, 3) to probabilities, (images, boxes, objects)."""
        mean, deviation = self._normalisation
        centred = ((pixels - mean) / deviation).permute(0, 3, 1, 2).to(fast_dtype(self.device))
        logits = self.detector(pixel_values=centred).logits.float()
        return box_probabilities(logits, self.detector.config.num_labels)[..., list(self._labels)]
