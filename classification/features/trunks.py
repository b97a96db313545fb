"""One face for timm's networks and transformers'."""

import inspect
import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from classification.features.hub import (
    is_timm,
    load_timm,
    load_transformers,
    quieten_transformers,
    read_config,
)
from classification.weights import CONFIGS


class Trunk:
    """Runs a network once, and reads any of its outputs from the activations."""

    network: Any
    mean: list[float]
    deviation: list[float]
    class_names: list[str]  # none if it has no classifier

    def unfuse_attention(self) -> None:
        """Compute attention by plain matrix products."""
        raise NotImplementedError

    def activations(self, pixels: Tensor) -> Any:
        raise NotImplementedError

    def pooled(self, activations: Any) -> Tensor:
        """(images, features)"""
        raise NotImplementedError

    def map(self, activations: Any) -> Tensor:
        """(images, height, width, channels)"""
        raise NotImplementedError

    def dense(self, activations: Any) -> Tensor:
        """As `map`, but after any fully connected layers."""
        return self.map(activations)

    def logits(self, activations: Any) -> Tensor:
        raise NotImplementedError


def load_trunk(folder: Path, size: int) -> Trunk:
    return TimmTrunk(folder, size) if is_timm(folder) else TransformersTrunk(folder)


def summary_and_mean(summary: Tensor, patches: Tensor) -> Tensor:
    """A class token beside the mean patch token, each of length 1."""
    parts = (summary.float(), patches.float().mean((1, 2)))
    return torch.cat([functional.normalize(part, dim=1) for part in parts], dim=1)


def patch_grid(tokens: Tensor, side: int) -> Tensor:
    """The tokens that stand for patches, which follow any class and register tokens."""
    return tokens[:, -side * side :].unflatten(1, (side, side))


class TimmTrunk(Trunk):
    def __init__(self, folder: Path, size: int) -> None:
        from timm.data import ImageNetInfo

        self.network = load_timm(folder, size=size)
        self.mean = self.network.pretrained_cfg["mean"]
        self.deviation = self.network.pretrained_cfg["std"]
        count = self.network.num_classes
        if count == 1000:
            info = ImageNetInfo()
            self.class_names = [info.index_to_description(n).split(",")[0] for n in range(count)]
        else:
            self.class_names = [f"class {number}" for number in range(count)]

    def unfuse_attention(self) -> None:
        for module in self.network.modules():
            if hasattr(module, "fused_attn"):
                module.fused_attn = False

    def activations(self, pixels: Tensor) -> Tensor:
        return self.network.forward_features(pixels)

    def pooled(self, activations: Tensor) -> Tensor:
        if activations.ndim == 3 and getattr(self.network, "global_pool", "") == "token":
            return summary_and_mean(activations[:, 0], self.map(activations))
        return self.network.forward_head(activations, pre_logits=True).flatten(1)

    def map(self, activations: Tensor) -> Tensor:
        if activations.ndim == 3:
            patches = activations.shape[1] - getattr(self.network, "num_prefix_tokens", 0)
            return patch_grid(activations, math.isqrt(patches))
        channels_last = getattr(self.network, "output_fmt", "NCHW") == "NHWC"
        return activations if channels_last else activations.permute(0, 2, 3, 1)

    def dense(self, activations: Tensor) -> Tensor:
        # timm keeps VGG's two hidden layers here, already as convolutions.
        layers = getattr(self.network, "pre_logits", None)
        if isinstance(getattr(layers, "fc1", None), nn.Conv2d):
            activations = self.network.pre_logits(activations)
        return self.map(activations)

    def logits(self, activations: Tensor) -> Tensor:
        return self.network.forward_head(activations)


class TransformersTrunk(Trunk):
    def __init__(self, folder: Path) -> None:
        from transformers import AutoConfig, AutoModel, AutoModelForImageClassification

        quieten_transformers()
        config = read_config(folder)
        options = {}
        if "vision_config" in config:
            options["config"] = AutoConfig.from_pretrained(
                folder, trust_remote_code=False
            ).vision_config
        classifies = "ForImageClassification" in "".join(config.get("architectures", []))
        auto_class = AutoModelForImageClassification if classifies else AutoModel
        self.network = load_transformers(folder, auto_class, **options)
        preprocessing = read_config(folder, CONFIGS[1])
        self.mean, self.deviation = preprocessing["image_mean"], preprocessing["image_std"]
        labels = self.network.config.id2label if classifies else {}
        self.class_names = [labels[number].split(",")[0] for number in sorted(labels)]
        resizable = "interpolate_pos_encoding" in inspect.signature(self.network.forward).parameters
        self.options = {"interpolate_pos_encoding": True} if resizable else {}

    def unfuse_attention(self) -> None:
        self.network.set_attn_implementation("eager")

    def activations(self, pixels: Tensor) -> dict[str, Tensor]:
        # A classifier returns only its logits, so listen to the network under it too.
        found: dict[str, Tensor] = {}
        with self.network.base_model.register_forward_hook(lambda _, __, out: found.update(out)):
            found.update(self.network(pixel_values=pixels, **self.options))
        return found

    def pooled(self, activations: dict[str, Tensor]) -> Tensor:
        hidden, patches = activations["last_hidden_state"], self.map(activations)
        if hidden.ndim == 3 and hidden.shape[1] > patches.shape[1] * patches.shape[2]:
            return summary_and_mean(hidden[:, 0], patches)
        return activations.get("pooler_output", patches.mean((1, 2))).flatten(1)

    def map(self, activations: dict[str, Tensor]) -> Tensor:
        hidden = activations["last_hidden_state"]
        if hidden.ndim == 4:
            return hidden.permute(0, 2, 3, 1)
        return patch_grid(hidden, math.isqrt(hidden.shape[1]))

    def logits(self, activations: dict[str, Tensor]) -> Tensor:
        return activations["logits"]
