"""Images of more than 8 bits a channel, which Pillow alone would clip or crush."""

from typing import IO

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from classification.data import limits

WHITE_LEVELS = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
DARKEST = 1 / 16  # of the white level: anything dimmer would keep too few grey levels


def to_8_bits(values: np.ndarray) -> np.ndarray:
    """Scale by the lowest usual white level that holds the values; failing that, by their range."""
    values = values.astype(np.float32)
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    white = next((level for level in WHITE_LEVELS if DARKEST * level <= high <= level), None)
    if white and low >= 0:
        low, high = 0, white
    values = np.nan_to_num(values, copy=False, nan=low, neginf=low, posinf=high)
    return np.rint((values - low) * (255 / (high - low or 1))).astype(np.uint8)


def reduce_grey(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    reduced = Image.fromarray(to_8_bits(values))
    if "transparency" in image.info:
        reduced.putalpha(Image.fromarray(values != image.info["transparency"]))
    return reduced


def has_deep_colour(image: ImageFile) -> bool:
    """Whether Pillow would keep only the high byte of each channel."""
    return (
        image.mode in ("RGB", "RGBA")
        and any(";16" in str(tile.args) for tile in image.tile)
        and image.format in ("PNG", "TIFF")
    )


def read_deep_colour(file: IO[bytes], opened: ImageFile) -> Image.Image:
    image = _read_with_opencv(file)
    if opened.format == "PNG":  # OpenCV turns a TIFF upright by itself
        image.info["exif"] = opened.getexif().tobytes()
    return image


def read_unusual_tiff(file: IO[bytes]) -> Image.Image:
    """A TIFF for which Pillow has no mode, such as float colour or 64-bit grey."""
    file.seek(0)
    header = file.read(8)
    if not header.startswith((b"II*\0", b"MM\0*")):
        raise UnidentifiedImageError
    tags = TiffImagePlugin.ImageFileDirectory_v2(header)
    file.seek(tags.next)
    tags.load(file)
    width, height = (
        tags.get(tag, 0) for tag in (ExifTags.Base.ImageWidth, ExifTags.Base.ImageLength)
    )
    if not width * height:
        raise OSError("the TIFF has no directory")
    limits.PIXELS.check(width * height, "the image")
    return _read_with_opencv(file)


def _read_with_opencv(file: IO[bytes]) -> Image.Image:
    import cv2  # slow to import and seldom needed

    file.seek(0)
    values = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise OSError("its pixels cannot be read")
    if values.ndim == 2:
        return Image.fromarray(to_8_bits(values))
    image = Image.fromarray(to_8_bits(values[..., 2::-1]))
    if values.shape[2] == 4:
        image.putalpha(Image.fromarray(to_8_bits(values[..., 3])))
    return image
