"""Generated images whose classes any descriptor can tell apart."""

import io

import numpy as np
from PIL import Image

PATTERNS = ("across", "down", "spots")


def picture(pattern, seed, size=(64, 64), *, colour=False):
    """Noisy stripes or spots; no two seeds look like shots of one object."""
    random = np.random.default_rng([PATTERNS.index(pattern), seed])
    y, x = np.indices(size[::-1])
    across, down = (
        np.sin(axis * random.uniform(0.7, 1.0) + random.uniform(0, 7)) for axis in (y, x)
    )
    wave = {"across": across, "down": down, "spots": across * down}[pattern]
    clouds = Image.fromarray(random.normal(0, 25, (9, 9)).astype("float32"))
    grey = 128 + 50 * wave + np.asarray(clouds.resize(size, Image.Resampling.BICUBIC))
    grey += random.normal(0, 10, grey.shape)
    pixels = grey[..., None] * random.uniform(0.6, 1.0, 3) if colour else grey
    return Image.fromarray(pixels.clip(0, 255).astype("uint8"))


def encoded(image, image_format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def write_classes(folder, count=12, *, first_seed=0, **options):
    for pattern in PATTERNS:
        (folder / pattern).mkdir(parents=True, exist_ok=True)
        for seed in range(first_seed, first_seed + count):
            picture(pattern, seed, **options).save(folder / pattern / f"{seed}.png")
    return folder
