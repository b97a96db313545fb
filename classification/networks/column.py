"""One column of MF-PCNN (Lin, Ye and Chen), and the texture of its low layers' maps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from classification.base import Points
from classification.blocks.networks import ALEXNET, Column
from classification.errors import InputError
from classification.features.foreground import foreground
from classification.features.glcm import DIRECTIONS, cooccurrences, entropy
from classification.networks.architectures import AlexNetBody, MeanImageCentring, Net
from classification.networks.tuned import FineTunedNetwork
from classification.working_set import items_at_once

FIRST_STRIDE = 4  # pixels between the positions of AlexNet's first map; finer maps are passed over


def seen_as(image: Image.Image, channel: str) -> Image.Image:
    """One channel of an RGB image, as RGB again.

    Hue is painted as the pure colour: as a grey level, red would be both black and white.
    """
    if channel == "rgb":
        return image
    hue, _, value = image.convert("HSV").split()
    if channel == "value":
        return value.convert("RGB")
    full = Image.new("L", image.size, 255)
    return Image.merge("HSV", (hue, full, full)).convert("RGB")


def quantised(maps: Tensor, levels: int) -> Tensor:
    """Each map's own range cut into equal levels; a constant map is all 0."""
    maps = maps.to(torch.float32, memory_format=torch.contiguous_format)
    raised = maps - maps.amin((-2, -1), keepdim=True)
    span = raised.amax((-2, -1), keepdim=True).clamp_(min=1e-12)
    return raised.mul_(levels / span).clamp_(max=levels - 1).byte()


def map_entropies(maps: Tensor, levels: int) -> Tensor:
    """GLCM-CNN: (images, maps, height, width) to (images, maps), over all four directions."""

    def measure(block: Tensor) -> Tensor:
        grey = quantised(block, levels)
        matrices = [cooccurrences(grey, levels, step) for step in DIRECTIONS.values()]
        return entropy(torch.stack(matrices).mean(0))

    blocks = maps.split(items_at_once(maps[0].numel(), maps.device))
    return torch.cat([measure(block) for block in blocks])


def low_layers(body: Any, maps: int) -> dict[str, int]:
    """The first stages that have this many maps between them: each one's name and maps."""
    layers: dict[str, int] = {}
    for stage in getattr(body, "feature_info", ()):
        if stage["reduction"] >= FIRST_STRIDE and sum(layers.values()) < maps:
            layers[stage["module"]] = stage["num_chs"]
    return layers


@contextmanager
def tapped[T](
    body: nn.Module, layers: Iterable[str], measure: Callable[[Tensor], T]
) -> Iterator[list[T]]:
    """A list that fills with the measure of each layer's maps as the body runs."""
    measures: list[T] = []

    def record(_layer: nn.Module, _inputs: object, maps: Tensor) -> None:
        measures.append(measure(maps))

    with ExitStack() as hooks:
        for name in layers:
            hooks.enter_context(body.get_submodule(name).register_forward_hook(record))
        yield measures


class ColumnNetwork(FineTunedNetwork[Column]):
    def layers(self, *, fitting: bool) -> tuple[nn.Module, nn.Module]:
        if self.spec.model == ALEXNET:
            return MeanImageCentring(self.spec.size), AlexNetBody(self.spec.size)
        return super().layers(fitting=fitting)

    def added_width(self, body: nn.Module) -> int | None:
        layers = low_layers(body, self.spec.low_maps)
        with torch.no_grad(), tapped(body, layers, lambda maps: maps.shape[:-2]) as shapes:
            body(torch.zeros(1, 3, self.spec.size, self.spec.size))
        if not layers or shapes != [(1, maps) for maps in layers.values()]:
            raise InputError(
                f"a column needs a convolutional network, which {self.spec.model} is not; "
                "choose one such as timm/resnet18.tv_in1k"
            )
        return sum(layers.values()) if self.spec.added_layer else None

    def restrain(self, net: Net) -> float:
        return super().restrain(net) if self.spec.pretrained else 1

    def prepared(self, image: Image.Image) -> Image.Image:
        square = super().prepared(image)
        return seen_as(foreground(square) if self.spec.foreground else square, self.spec.channel)

    def transform(self, images: Sequence[Image.Image]) -> Tensor:
        return self._outputs(images, [self.spec])[0]

    def transform_outputs(
        self, images: Sequence[Image.Image], specs: Sequence[Column]
    ) -> list[Tensor | Points]:
        return [*self._outputs(images, specs)]

    def _outputs(self, images: Sequence[Image.Image], specs: Sequence[Column]) -> list[Tensor]:
        textured = any(spec.output == "entropy" for spec in specs)
        layers = low_layers(self.net.body, self.spec.low_maps) if textured else {}
        measure = partial(map_entropies, levels=self.spec.levels)
        with tapped(self.net.body, layers, measure) as entropies:
            features = super().transform(images).relu_()
        return [torch.cat(entropies, 1) if s.output == "entropy" else features for s in specs]
