"""Where Sightbench keeps things, what it calls them, and how it writes them safely."""

import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

PARTIAL = ".partial"  # ends the hidden name of a file or folder that is still being written
ABANDONED_AFTER = 3600  # seconds without a write, after which it has no owner


def home() -> Path:
    """The installation's folder: `SIGHTBENCH_HOME`, or the platform's user data folder."""
    chosen = os.environ.get("SIGHTBENCH_HOME") or user_data_path("sightbench")
    return Path(chosen).expanduser().resolve()


def fingerprint(*parts: object) -> str:
    """A cache key for JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def written(path: Path, *, replace: bool = True) -> Iterator[Path]:
    """Yield a temporary path that takes the name `path` once the block has filled it.

    With `replace=False` a file that got there first is kept.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        yield temporary
        if replace or not path.exists():
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_abandoned(folder: Path) -> None:
    """Delete what killed writers left in the folder, at any depth."""
    for path in list(folder.rglob(f".*{PARTIAL}")):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
