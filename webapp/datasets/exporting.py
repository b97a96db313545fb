"""A version as a zip of class folders, with a label table that keeps its groups."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import PurePosixPath
from typing import Any

from classification.csv_text import csv_text
from classification.data.decoding import load
from classification.data.sample import Sample
from webapp.datasets.storage import image_path


class _Pipe(io.RawIOBase):
    """Collects what a zip file writes until the response takes it."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.chunks.append(bytes(data))
        return len(self.chunks[-1])

    def take(self) -> bytes:
        data, self.chunks = b"".join(self.chunks), []
        return data


def zip_stream(samples: Sequence[Sample]) -> Iterator[bytes]:
    pipe, taken = _Pipe(), set[str]()
    rows = [("file", "label", "split", "group")]
    tiles = load(sample for sample in samples if sample.tile)
    with zipfile.ZipFile(pipe, "w") as archive:
        for sample in samples:
            name = _free_name(sample, taken)
            with archive.open(name, "w") as member:
                if sample.tile:
                    next(tiles).save(member, "PNG")
                else:
                    member.write(image_path(sample.digest).read_bytes())
            group = sample.group or (sample.digest[:12] if sample.tile else "")
            rows.append((name, sample.label, sample.part, group))
            yield pipe.take()
        archive.writestr("labels.csv", csv_text(rows).encode("utf-8-sig"))
    yield pipe.take()


def _free_name(sample: Sample, taken: set[str]) -> str:
    own = PurePosixPath(_safe(sample.name.rpartition("/")[2]))
    if sample.tile:
        own = PurePosixPath(f"{own.stem}-{sample.tile[0]}-{sample.tile[1]}.png")
    folder = PurePosixPath(sample.part, _safe(sample.label))
    names = (str(folder / f"{own.stem}{f'-{n}' if n > 1 else ''}{own.suffix}") for n in count(1))
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name


def _safe(name: str) -> str:
    """A name that every system can unpack, and that a spreadsheet does not take for a formula."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]|^[.=+@-]|[. ]$', "_", name)[-150:] or "_"
