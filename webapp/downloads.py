"""Responses that a browser saves."""

import io
import re
from collections.abc import Iterable
from typing import IO

from django.http import FileResponse

from classification.csv_text import csv_text


def download(file: IO[bytes], name: str) -> FileResponse:
    """`name` may hold users' text."""
    return FileResponse(file, as_attachment=True, filename=re.sub(r"[\x00-\x1f\x7f/\\]", "_", name))


def csv_download(rows: Iterable[Iterable[object]], name: str) -> FileResponse:
    # Without the byte order mark, Excel reads UTF-8 in the local code page.
    return download(io.BytesIO(csv_text(rows).encode("utf-8-sig")), name)
