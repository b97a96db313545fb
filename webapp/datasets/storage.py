"""Image files, stored once under the hash of their content."""

import re
from pathlib import Path

from classification.data.sample import Box
from classification.files import home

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
