"""The cache: everything that can be recomputed, named by what it was computed from."""

import json
import os
import shutil
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from classification.bundle import DamagedBundleError, read_manifest
from classification.data.limits import Limit
from classification.errors import MissingInputError
from classification.files import fingerprint, home, remove_abandoned, written

CACHE_SIZE = Limit("SIGHTBENCH_CACHE_GB", 20, "GB", 10**9)


class Shard(NamedTuple):
    """One file of features: a row for each image."""

    path: Path
    keys: list[str]
    seconds: float  # what each image cost to compute


class Store:
    def __init__(self, root: Path | None = None) -> None:
        self.root = root or home()
        self.cache = self.root / "cache"

    def path(self, key: str) -> Path:
        """Where the bundle with this key lies, or will."""
        return self.cache / "bundles" / key

    def checkpoint(self, key: str) -> Path:
        return self.cache / "checkpoints" / key

    def manifest(self, key: str) -> dict[str, Any] | None:
        """The bundle's manifest, or None if it has yet to be computed."""
        try:
            return read_manifest(self.path(key))
        except DamagedBundleError:
            self.path(key).unlink(missing_ok=True)
        except FileNotFoundError:
            pass
        return None

    def add_features(
        self,
        source: str,
        keys: Sequence[str],
        values: NDArray[np.float32],
        *,
        names: Sequence[str],
        seconds: float,
    ) -> None:
        """Store one row for each image key; `seconds` is what each cost."""
        # Names sort by age, so that the first stored row for an image stays the one that is read.
        path = self._folder(source) / f"{time.time_ns():020d}-{fingerprint(keys)}.safetensors"
        metadata = {"keys": " ".join(keys), "names": json.dumps(names), "seconds": str(seconds)}
        with written(path) as temporary:
            temporary.write_bytes(
                safetensors.numpy.save({"values": np.ascontiguousarray(values)}, metadata)
            )

    def index(self, source: str) -> dict[str, tuple[Shard, int]]:
        """For each image that has these features, the shard and the row."""
        found: dict[str, tuple[Shard, int]] = {}
        for path in sorted(self._folder(source).glob("*.safetensors"), reverse=True):
            try:
                shard = _read_shard(path, path.stat().st_size)
            except (SafetensorError, FileNotFoundError):
                path.unlink(missing_ok=True)
            else:
                found.update((key, (shard, row)) for row, key in enumerate(shard.keys))
        return found

    def features(self, source: str, keys: Sequence[str]) -> tuple[NDArray[np.float32], list[str]]:
        """These images' rows, read one shard at a time, and the features' names."""
        index = self.index(source)
        wanted: dict[Path, list[tuple[int, int]]] = {}
        try:
            for position, key in enumerate(keys):
                shard, row = index[key]
                wanted.setdefault(shard.path, []).append((position, row))
            values = None
            for path, pairs in wanted.items():
                positions, rows = np.array(pairs).T
                with safe_open(path, "numpy") as file:
                    block = file.get_slice("values")[int(rows.min()) : int(rows.max()) + 1]
                    names = json.loads(file.metadata()["names"])
                if values is None:
                    values = np.empty((len(keys), *block.shape[1:]), np.float32)
                values[positions] = block[rows - rows.min()]
        except (KeyError, FileNotFoundError, SafetensorError) as error:
            raise MissingInputError("stored features are missing or damaged") from error
        assert values is not None
        return values, names

    def touch(self, keys: Collection[str]) -> None:
        """Mark entries as just used, which puts them last in line for eviction."""
        for key in keys:
            for path in (self.path(key), self._folder(key)):
                with suppress(FileNotFoundError):
                    os.utime(path)

    def size(self) -> int:
        return sum(size for _, size, _ in self._entries())

    def evict(self, limit_bytes: int, keep: Collection[str] = ()) -> int:
        """Remove the least recently used entries until the cache fits. Returns the bytes freed."""
        entries = sorted(self._entries())
        excess = sum(size for _, size, _ in entries) - limit_bytes
        freed = 0
        for _, size, path in entries:
            if freed >= excess:
                break
            if path.name not in keep:
                shutil.rmtree(path, True) if path.is_dir() else path.unlink(missing_ok=True)
                freed += size
        return freed

    def tidy(self, keep: Collection[str] = ()) -> None:
        """Delete what killed writers left behind, and keep to the size limit."""
        remove_abandoned(self.cache)
        self.evict(CACHE_SIZE.value, keep)

    def _folder(self, source: str) -> Path:
        return self.cache / "features" / source

    def _entries(self) -> list[tuple[float, int, Path]]:
        entries = []
        for path in self.cache.glob("*/[!.]*"):
            with suppress(FileNotFoundError):
                files = path.iterdir() if path.is_dir() else [path]
                entries.append((path.stat().st_mtime, sum(f.stat().st_size for f in files), path))
        return entries


@lru_cache(maxsize=2048)
def _read_shard(path: Path, size: int) -> Shard:
    """Shards never change, so one reading serves for as long as the size stays the same."""
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    return Shard(path, metadata["keys"].split(), float(metadata["seconds"]))
