"""One pass over each file: its hash, whether it decodes, its size and a thumbnail to compare."""

import hashlib
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from classification.data import likeness, limits
from classification.data.decoding import DECODER_VERSION, decode_file
from classification.errors import InputError
from classification.files import home, written

WORTH_CACHING = 200_000  # bytes; a smaller file decodes about as fast as its record is written
RECORD = struct.Struct(f"<II{likeness.SIDE**2}s")


class Inspection(NamedTuple):
    digest: str
    size: int  # bytes
    width: int
    height: int
    thumbnail: bytes  # grey, `likeness.SIDE` square


def inspect_file(path: Path) -> Inspection:
    """Raises InputError with the reason if it is not a usable image."""
    try:
        limits.FILE_SIZE.check(path.stat().st_size, "the file")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(error.strerror or "cannot be read") from error
    digest = hashlib.sha256(content).hexdigest()
    facts = _look(content) if len(content) < WORTH_CACHING else _look_once(content, digest)
    return Inspection(digest, len(content), *facts)


def _look(content: bytes) -> tuple[int, int, bytes]:
    image, (width, height) = decode_file(content, side=2 * likeness.SIDE)
    return width, height, likeness.thumbnail(image).tobytes()


def _look_once(content: bytes, digest: str) -> tuple[int, int, bytes]:
    record = home() / "cache" / "inspections" / f"{DECODER_VERSION}-{digest[0]}" / digest
    with suppress(OSError, struct.error):
        width, height, thumbnail = RECORD.unpack(record.read_bytes())
        limits.PIXELS.check(width * height, "the image")
        return width, height, thumbnail
    facts = _look(content)
    with suppress(OSError), written(record) as temporary:
        temporary.write_bytes(RECORD.pack(*facts))
    return facts
