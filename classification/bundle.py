"""The container for fitted arrays, results and models: a zip of JSON and safetensors."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from classification.errors import InputError
from classification.files import written

MANIFEST = "manifest.json"
ARRAYS = "arrays.safetensors"

Arrays = dict[str, NDArray[Any]]


class DamagedBundleError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} is damaged, or is not a Sightbench file")
        self.path = path


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    # safetensors writes an array's memory as it lies, whatever its strides say.
    return safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()})


def write_bundle(
    path: Path,
    manifest: Mapping[str, Any],
    packed_arrays: bytes,
    *,
    attachments: Mapping[str, Path] | None = None,
    replace: bool = True,
) -> None:
    with written(path, replace=replace) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(MANIFEST, json.dumps(manifest), zipfile.ZIP_DEFLATED, 1)
        archive.writestr(ARRAYS, packed_arrays)
        for name, source in (attachments or {}).items():
            archive.write(source, name)


@contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    """The archive, with every sign of damage met while reading it turned into one error."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (
        zipfile.BadZipFile,
        zlib.error,
        SafetensorError,
        EOFError,
        KeyError,
        NotImplementedError,
        RecursionError,
        ValueError,
    ) as error:
        raise DamagedBundleError(path) from error


def read_manifest(path: Path) -> dict[str, Any]:
    with opened(path) as archive:
        manifest = json.loads(archive.read(MANIFEST))
    if not isinstance(manifest, dict):
        raise DamagedBundleError(path)
    return manifest


def read_arrays(path: Path) -> Arrays:
    with opened(path) as archive:
        return safetensors.numpy.load(archive.read(ARRAYS))
