import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from classification.data.decoding import decode, decode_file, load
from classification.data.sample import Sample
from classification.errors import InputError
from tests.pictures import encoded, picture

RAMP = np.tile(np.arange(256), (8, 1))
COLOURS = np.stack([RAMP, 255 - RAMP, RAMP // 2], axis=-1)
STORED_AS = {  # what a camera stores for each EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def error(image, expected):
    return np.abs(np.asarray(image, dtype=float) - np.asarray(expected)).mean()


def tiff(values, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, values, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_a_turned_photo_comes_out_upright(orientation, image_format):
    upright, exif = picture("spots", 0, (96, 64)), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    options = {"exif": exif.tobytes()} | ({} if image_format == "TIFF" else {"quality": 95})
    content = encoded(upright.transpose(STORED_AS[orientation]), image_format, **options)
    assert error(decode(content).convert("L"), upright) < 3
    assert error(decode(Image.open(io.BytesIO(content))).convert("L"), upright) < 3
    assert decode_file(content, side=16).size == (96, 64)


@pytest.mark.parametrize("image_format", ["HEIF", "AVIF", "WEBP", "TIFF", "BMP", "GIF", "PPM"])
def test_every_usual_format_is_read(image_format):
    image = picture("down", 0)
    assert error(decode(encoded(image, image_format)).convert("L"), image) < 8


def test_cmyk_keeps_its_colours():
    image = Image.new("RGB", (16, 16), (200, 40, 90))
    assert error(decode(encoded(image.convert("CMYK"), "JPEG", quality=95)), image) < 2


@pytest.mark.parametrize("values", [RAMP, COLOURS], ids=["grey", "colour"])
@pytest.mark.parametrize("white", [255, 4095, 65535])
@pytest.mark.parametrize("container", ["png", "little-endian", "big-endian"])
def test_16_bit_files_are_scaled_by_the_bits_in_use(values, white, container):
    deep = np.rint(values * (white / 255)).astype(np.uint16)
    if container == "png":
        content = cv2.imencode(".png", deep[..., ::-1] if deep.ndim == 3 else deep)[1].tobytes()
    else:
        content = tiff(deep, byteorder="<" if container == "little-endian" else ">")
    assert np.array_equal(decode(content), values)


@pytest.mark.parametrize("values", [RAMP, COLOURS], ids=["grey", "colour"])
@pytest.mark.parametrize(("scale", "offset"), [(1 / 255, 0), (1, 0), (1e-6, 0), (8, -1000)])
@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_floats_are_neither_clipped_nor_crushed(values, scale, offset, kind):
    photometric = "rgb" if values.ndim == 3 else "minisblack"
    content = tiff((values * scale + offset).astype(kind), photometric=photometric)
    assert np.array_equal(decode(content), values)


def test_a_dim_12_bit_image_is_not_stretched_to_white_and_nan_is_black():
    values = np.array([[np.nan, 0, 0.5]], np.float32)
    assert np.asarray(decode(tiff(values))).tolist() == [[0, 0, 128]]
    assert np.asarray(decode(tiff(np.array([[0, 2048]], np.uint16)))).tolist() == [[0, 128]]


@pytest.mark.parametrize(
    ("mode", "options"),
    [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0}), ("L", {"transparency": 0}),
     ("RGB", {"transparency": (0, 0, 0)}), ("I;16", {"transparency": 0})],
)  # fmt: skip
def test_transparency_lies_over_white(mode, options):
    assert np.asarray(decode(encoded(Image.new(mode, (4, 4)), **options))).min() == 255


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"just text", "not an image"),
        (encoded(picture("down", 0), "JPEG")[:-400], "truncated"),
        (encoded(picture("down", 0))[:-400], "truncated"),
    ],
    ids=["empty", "text", "jpeg", "png"],
)
@pytest.mark.parametrize("side", [None, 8])
def test_a_bad_file_is_refused_with_the_reason(content, reason, side):
    with pytest.raises(InputError, match=reason):
        decode(content, side=side)


def test_too_many_pixels_are_refused(monkeypatch):
    monkeypatch.setenv("SIGHTBENCH_MAX_MEGAPIXELS", "0.001")
    with pytest.raises(InputError, match=r"over the limit of 0\.001 megapixels"):
        decode(encoded(picture("down", 0)))


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
@pytest.mark.parametrize(("size", "expected"), [((400, 300), (67, 50)), ((900, 8), (900, 8))])
def test_shrinking_keeps_the_side(image_format, size, expected):
    shrunk = decode(encoded(Image.new("L", size), image_format), side=50)
    assert expected[1] <= shrunk.height < 2 * expected[1]
    assert shrunk.width / shrunk.height == pytest.approx(size[0] / size[1], rel=0.02)


def test_samples_load_in_order_from_home_and_a_lost_one_is_named(home):
    image = picture("spots", 0)
    image.save(home / "a.png")
    boxes = [(0, 0, 32, 32), None, (32, 16, 64, 48)]
    loaded = load(Sample("a", "a.png", "", tile=box) for box in boxes)
    assert [error(found, image.crop(box)) for found, box in zip(loaded, boxes, strict=True)] == [
        0
    ] * 3
    with pytest.raises(InputError, match="cats/b: No such file"):
        list(load([Sample("cats/b", "b.png", "")]))
