"""Reading a data set."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from classification.data.decoding import decode_file
from classification.data.listing import image_files, is_clutter, list_folder
from classification.data.report import ImportReport
from classification.data.sample import Sample
from classification.data.tiles import tile_boxes
from classification.files import file_digest
from classification.progress import SILENT, Progress

__all__ = ["Source", "image_files", "read_source"]


@dataclass(frozen=True)
class Source:
    samples: list[Sample]
    report: ImportReport


def read_source(
    path: str | Path,
    *,
    tile: int | None = None,
    classes: Collection[str] | None = None,
    progress: Progress = SILENT,
) -> Source:
    samples = []
    for entry in progress.track(list_folder(Path(path))):
        *folders, _ = entry.name.split("/")
        part = folders.pop(0) if folders[:1] in (["train"], ["test"]) else ""
        if not folders or is_clutter(entry.name) or (classes and folders[0] not in classes):
            continue
        digest = file_digest(Path(entry.path))
        boxes = tile_boxes(*decode_file(Path(entry.path)).size, tile) if tile else [None]
        samples += [
            Sample(entry.name, entry.path, digest, folders[0], digest if box else "", part, box)
            for box in boxes
        ]
    samples.sort(key=lambda sample: (sample.key, sample.label))
    labels = [sample.label for sample in samples]
    return Source(samples, ImportReport(classes={c: labels.count(c) for c in sorted(set(labels))}))
