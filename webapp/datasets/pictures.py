"""Stored images as browsers can show them: upright JPEG, as the models see them."""

import io
from contextlib import suppress

from classification.data.decoding import load
from classification.data.sample import Sample
from classification.files import home, written

THUMBNAIL, LARGE = 256, 2048  # pixels on the longer side, at most


def jpeg(sample: Sample, side: int) -> bytes:
    [image] = load([sample], side=side)
    image.thumbnail((side, side))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def thumbnail(sample: Sample) -> bytes:
    path = home() / "cache" / "thumbnails" / sample.key[:2] / sample.key
    with suppress(FileNotFoundError):
        return path.read_bytes()
    content = jpeg(sample, THUMBNAIL)
    with suppress(OSError), written(path) as temporary:
        temporary.write_bytes(content)
    return content
