"""Image files, stored once under the hash of their content."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from classification.data.sample import Box, Sample
from classification.errors import InputError
from classification.files import file_digest, home, written

KEY = re.compile(r"[0-9a-f]{64}(?:(?:-[0-9]{1,6}){4})?")


def relative_path(digest: str) -> str:
    return f"images/{digest[:2]}/{digest}"


def image_path(digest: str) -> Path:
    return home() / relative_path(digest)


def split_key(key: str) -> tuple[str, Box | None]:
    """The digest and the tile that make up a `Sample.key`."""
    digest, _, tile = key.partition("-")
    if not tile:
        return digest, None
    left, top, right, bottom = map(int, tile.split("-"))
    return digest, (left, top, right, bottom)


def store_lock(timeout: float = -1) -> FileLock:
    """Held from storing files until rows refer to them, and while unused files are deleted."""
    return FileLock(home() / "images.lock", timeout)


def store_file(sample: Sample, *, move: bool) -> None:
    """Put the sample's file in the store. Only our own temporary files may be moved."""
    target = image_path(sample.digest)
    if target.exists():
        return
    if move:
        target.parent.mkdir(parents=True, exist_ok=True)
        Path(sample.path).replace(target)
        return
    with written(target) as temporary:
        shutil.copyfile(sample.path, temporary)
        if file_digest(temporary) != sample.digest:
            raise InputError(f"{sample.name} changed while it was being imported: try again")


def folder_size(folder: Path) -> int:
    """In bytes."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
