"""The one decoder: any image file in, upright 8-bit grey or RGB out."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO, NamedTuple

from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError
from pillow_heif import register_heif_opener

from classification.data import depth, limits
from classification.data.parallel import map_ahead
from classification.data.sample import Sample
from classification.errors import InputError
from classification.files import home

DECODER_VERSION = 1
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000")
BACKGROUND = "white"
TURNS = {  # what puts each EXIF orientation upright
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # limits.PIXELS takes its place


class Decoded(NamedTuple):
    image: Image.Image
    size: tuple[int, int]  # of the upright image before any shrinking


def decode(source: Path | bytes | Image.Image, *, side: int | None = None) -> Image.Image:
    """The upright image in mode L or RGB.

    With `side`, a big image is shrunk by a whole factor while both sides keep that many pixels.
    """
    if isinstance(source, Image.Image):
        with _explained():
            limits.PIXELS.check(source.width * source.height, "the image")
            return shrink(_upright(source), side)
    return decode_file(source, side=side).image


def decode_file(source: Path | bytes, *, side: int | None = None) -> Decoded:
    with (
        _explained(),
        io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file,
    ):
        image = _open(file)
        width, height = image.size
        if side:
            image.draft(None, (side, side))
        upright = _upright(image)
        size = (width, height) if upright.size == image.size else (height, width)
        return Decoded(shrink(upright, side), size)


def load(samples: Iterable[Sample], *, side: int | None = None) -> Iterator[Image.Image]:
    """The samples' images in order. Consecutive tiles of a file share one decoding."""
    root = home()

    def read(run: list[Sample]) -> list[Image.Image]:
        tiled = any(sample.tile for sample in run)
        try:
            image = decode(root / run[0].path, side=None if tiled else side)
        except InputError as error:
            raise InputError(f"{run[0].name}: {error}") from error
        return [shrink(image.crop(sample.tile), side) if tiled else image for sample in run]

    runs = (list(run) for _, run in groupby(samples, lambda sample: sample.path))
    for images in map_ahead(read, runs):
        yield from images


def is_image(path: Path) -> bool:
    """Whether the file begins like an image."""
    try:
        with _explained(), path.open("rb") as file:
            _open(file)
    except InputError:
        return False
    return True


def shrink(image: Image.Image, side: int | None) -> Image.Image:
    factor = min(image.size) // side if side else 1
    return image.reduce(factor) if factor > 1 else image


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnidentifiedImageError:
        raise InputError("not an image in a known format") from None
    except Exception as error:  # codecs raise nearly anything on damaged data
        reason = getattr(error, "strerror", None) or f"damaged image: {error}"
        raise InputError(" ".join(reason.split())) from error


def _open(file: IO[bytes]) -> Image.Image:
    """The image, checked against the limits before any pixel is read."""
    size = file.seek(0, io.SEEK_END)
    if not size:
        raise InputError("the file is empty")
    limits.FILE_SIZE.check(size, "the file")
    try:
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        return depth.read_unusual_tiff(file)
    limits.PIXELS.check(image.width * image.height, "the image")
    return depth.read_deep_colour(file, image) if depth.has_deep_colour(image) else image


def _upright(image: Image.Image) -> Image.Image:
    # Not `ImageOps.exif_transpose`, which fails on EXIF data that it cannot write back.
    plain = _plain(image)
    turn = TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return plain if turn is None else plain.transpose(turn)


def _plain(image: Image.Image) -> Image.Image:
    """The same picture in mode L or RGB, detached from its file and metadata."""
    if image.mode.startswith(("I", "F")):
        image = depth.reduce_grey(image)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        image = _in_srgb(image, profile)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, BACKGROUND)
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    image = image.convert(mode)
    image.info = {}
    return image


def _in_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    srgb = ImageCms.createProfile("sRGB")
    try:
        return (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    except ImageCms.PyCMSError:  # editors leave an RGB profile behind when they convert to CMYK
        return image
