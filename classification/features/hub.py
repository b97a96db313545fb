"""Builds a network from a folder of installed weights. No code in or named by the folder runs."""

import json
from pathlib import Path
from typing import Any

from safetensors import safe_open
from torch import nn

from classification.errors import InputError
from classification.weights import CONFIGS, TENSORS


def read_config(folder: Path, name: str = CONFIGS[0]) -> dict[str, Any]:
    return json.loads((folder / name).read_bytes())


def is_timm(folder: Path) -> bool:
    return "architecture" in read_config(folder)


def load_timm(folder: Path, *, size: int | None = None, **options: Any) -> nn.Module:
    return build_timm(read_config(folder), folder, size=size, **options)


def build_timm(
    config: dict[str, Any], folder: Path | None = None, *, size: int | None = None, **options: Any
) -> Any:
    """The network with the folder's weights, or else random ones.

    `size` resizes the position embedding of a network whose input size is fixed.
    """
    import timm

    architecture = config.get("architecture", "")
    if architecture not in timm.list_models():
        raise InputError(f"a timm model is needed here, and timm has none called {architecture!r}")
    stated = config["pretrained_cfg"]
    settings = {
        name: stated[name]
        for name in ("mean", "std", "input_size", "fixed_input_size", "first_conv", "classifier")
        if name in stated
    }
    if folder:
        settings |= {"file": str(folder / TENSORS), "num_classes": _class_count(folder, stated)}
    if size and settings.get("fixed_input_size"):
        options["img_size"] = size
    shape = {
        name: value
        for name, value in config.get("model_args", {}).items()
        if name == "global_pool" or not isinstance(value, str | dict)  # those could name files
    }
    try:
        return timm.create_model(
            architecture,
            pretrained=folder is not None,
            pretrained_cfg=settings,
            **{"num_classes": settings.get("num_classes", 0), **shape, **options},
        ).eval()
    except (RuntimeError, AssertionError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"the weights or the size do not fit {architecture}: {reason}") from error


def _class_count(folder: Path, settings: dict[str, Any]) -> int:
    """Read from the weights, since a supplied file may have been trained on other classes."""
    with safe_open(folder / TENSORS, "pt") as file:
        names = file.keys()
        for head in (settings.get("classifier"), "classifier.6"):  # the last is torchvision's VGG
            if f"{head}.weight" in names:
                return file.get_slice(f"{head}.weight").get_shape()[0]
    return settings.get("num_classes", 0)


def quieten_transformers() -> None:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def load_transformers(folder: Path, auto_class: Any, **options: Any) -> nn.Module:
    quieten_transformers()
    try:
        network, report = auto_class.from_pretrained(
            folder,
            local_files_only=True,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
            **options,
        )
    except (ValueError, RuntimeError, OSError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"transformers cannot read this model: {reason}") from error
    if missing := [name for name in report["missing_keys"] if "num_batches_tracked" not in name]:
        raise InputError(f"the weights do not fit the model: {min(missing)} is missing")
    return network.eval()
