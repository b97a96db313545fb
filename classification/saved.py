"""Moves fitted arrays and features between the store and a device."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from classification.bundle import DamagedBundleError, pack, read_arrays, read_manifest, write_bundle
from classification.errors import MissingInputError
from classification.learning.front import Features
from classification.runtime import Runtime
from classification.steps import Fitted, Tap
from classification.store import Store


def save(store: Store, key: str, manifest: dict[str, Any], state: Mapping[str, Tensor]) -> None:
    arrays = pack({name: tensor.detach().cpu().numpy() for name, tensor in state.items()})
    checksum = hashlib.sha256(arrays).hexdigest()
    write_bundle(store.path(key), manifest | {"checksum": checksum}, arrays, replace=False)


def read_state(path: Path) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in read_arrays(path).items()}


def load(store: Store, fitted: Fitted) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The manifest and the arrays that the plan saw."""
    path = store.path(fitted.key)
    with _recomputable(path):
        manifest = read_manifest(path)
        if manifest["checksum"] != fitted.checksum:
            raise MissingInputError("fitted arrays were replaced")
        return manifest, read_state(path)


def load_features(
    taps: Mapping[str, Tap], keys: Sequence[str], runtime: Runtime
) -> dict[str, Features]:
    stored = {name: runtime.store.features(tap.key, keys) for name, tap in taps.items()}
    return {
        name: Features(torch.from_numpy(values).to(runtime.device), names)
        for name, (values, names) in stored.items()
    }


@contextmanager
def _recomputable(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, DamagedBundleError) as error:
        path.unlink(missing_ok=True)
        raise MissingInputError("fitted arrays are missing or damaged") from error
