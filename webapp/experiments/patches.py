"""Strips of small squares cut from images, such as the samples of one visual word."""

import io
from collections.abc import Sequence
from contextlib import suppress

from django.core import signing
from django.http import Http404
from django.urls import reverse
from PIL import Image

from classification.data.decoding import load
from classification.data.sample import Sample
from classification.errors import InputError
from webapp.datasets.storage import KEY, relative_path, split_key

PATCH, GAP = 48, 2  # pixels
MOST_PATCHES = 12
SALT = __name__

Patch = tuple[str, float, float]  # the image's key, and the centre's y and x as shares


def strip_url(patches: Sequence[Patch], side: float) -> str:
    """Signed, so that only a model's own exhibit decides what is decoded."""
    listed = [(key, round(y, 4), round(x, 4)) for key, y, x in patches[:MOST_PATCHES]]
    row = signing.Signer(salt=SALT).sign_object([side, listed], compress=True)
    return f"{reverse('experiments:patches')}?row={row}"


def strip(row: str) -> bytes:
    try:
        side, patches = signing.Signer(salt=SALT).unsign_object(row)
    except signing.BadSignature as error:
        raise Http404 from error
    canvas = Image.new("RGBA", (max(1, len(patches) * (PATCH + GAP) - GAP), PATCH))
    for place, patch in enumerate(patches):
        with suppress(InputError):  # a model outlives its images
            canvas.paste(_cut(patch, side), (place * (PATCH + GAP), 0))
    file = io.BytesIO()
    canvas.save(file, "PNG")
    return file.getvalue()


def _cut(patch: Patch, side: float) -> Image.Image:
    key, y, x = patch
    if not (KEY.fullmatch(key) and 0 < side <= 1 and 0 <= y <= 1 and 0 <= x <= 1):
        raise InputError("not a patch")  # an imported model may say anything
    digest, tile = split_key(key)
    (image,) = load(
        [Sample("", relative_path(digest), digest, tile=tile)], side=round(PATCH / side)
    )
    length = min(max(1.0, side * max(image.size)), *image.size)
    left = min(max(x * image.width - length / 2, 0), image.width - length)
    top = min(max(y * image.height - length / 2, 0), image.height - length)
    return image.resize((PATCH, PATCH), box=(left, top, left + length, top + length))
