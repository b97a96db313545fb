"""Reading a data set from a folder, an archive or a label table."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from classification.data import limits
from classification.data.archives import unpack_cached
from classification.data.findings import write_report
from classification.data.grouping import group_samples
from classification.data.inspection import Inspection, inspect_file
from classification.data.labelling import ImportOptions, clean_label, label_images
from classification.data.listing import (
    IMAGE_SUFFIXES,
    Entry,
    clean_name,
    image_files,
    is_clutter,
    list_folder,
)
from classification.data.parallel import map_ahead
from classification.data.report import CLUTTER, ImportReport, Skipped
from classification.data.sample import Box, Sample
from classification.data.spreadsheets import TABLE_SUFFIXES, readings
from classification.data.tables import Labelling
from classification.data.tiles import tile_boxes
from classification.data.wording import listed
from classification.errors import InputError
from classification.progress import SILENT, Progress

__all__ = ["Reading", "Source", "image_files", "list_entries", "read_entries", "read_source"]


@dataclass(frozen=True)
class Source:
    samples: list[Sample]  # in an order that depends on their content, not on how they came
    report: ImportReport


@dataclass
class Reading:
    """Labelled, usable images whose copies have yet to be found."""

    labelling: Labelling
    skipped: list[Skipped]
    samples: list[Sample] = field(default_factory=list)
    files: dict[str, Inspection] = field(default_factory=dict)  # by digest


def read_source(
    path: str | Path,
    *,
    tile: int | None = None,
    classes: Collection[str] | None = None,
    pattern: str = "",
    subfolders: bool = False,
    progress: Progress = SILENT,
) -> Source:
    """Classes that cannot be trained on are no error here: the report names them."""
    path = Path(path).expanduser()
    options = ImportOptions(tile=tile, pattern=pattern, subfolders=subfolders)
    options.check()
    table = _as_table(path)
    entries = _around(table) if table else list_entries(path, progress.part(0, 0.2))
    reading = read_entries(
        entries, options, classes=classes, table=table, progress=progress.part(0.2, 0.9)
    )
    thumbnails = {digest: file.thumbnail for digest, file in reading.files.items()}
    grouping = group_samples(reading.samples, thumbnails, progress=progress.part(0.9, 1))
    report = write_report(reading.samples, grouping, reading.labelling, reading.skipped)
    progress.update(1)
    return Source(sorted(grouping.samples, key=lambda s: (s.key, s.label, s.name)), report)


def list_entries(path: Path, progress: Progress = SILENT) -> list[Entry]:
    """The files in a folder or an archive."""
    if path.is_dir():
        return list_folder(path)
    if not path.is_file():
        raise InputError(f"{path} does not exist")
    try:
        return unpack_cached(path, progress)
    except PermissionError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error


def read_entries(
    entries: Sequence[Entry],
    options: ImportOptions,
    *,
    classes: Collection[str] | None = None,
    table: Entry | None = None,
    progress: Progress = SILENT,
) -> Reading:
    """Label the entries and look into each image. Every other entry is accounted for."""
    images, tables, skipped = _sort_out(entries)
    names = sorted({entry.name for entry in images})
    labelling = label_images(names, [table] if table else tables, options, insist=bool(table))
    skipped += [
        Skipped(file=entry.name, reason="not an image, and not used as the label table")
        for entry in tables
        if entry.name not in labelling.tables
    ]
    reading, wanted = Reading(labelling, skipped), _chosen_classes(labelling, classes)
    placed = []
    for entry in images:
        if entry.name not in labelling.placements:
            reason = labelling.refusals.get(entry.name, labelling.otherwise)
            skipped.append(Skipped(file=entry.name, reason=reason))
        elif labelling.placements[entry.name].label in wanted:
            placed.append(entry)
    for entry, outcome in zip(progress.track(placed), map_ahead(_inspect, placed), strict=True):
        _take(reading, entry, outcome, options.tile)
    return reading


def _as_table(path: Path) -> Entry | None:
    entry = Entry(clean_name(path.name), str(path.parent.resolve() / path.name))
    return entry if entry.suffix in TABLE_SUFFIXES and path.is_file() else None


def _around(table: Entry) -> list[Entry]:
    """The files in a table's folder, and any elsewhere to which it gives a path."""
    folder = Path(table.path).parent
    cells = {cell.replace("\\", "/") for rows in readings(table) for row in rows for cell in row}
    paths = {
        cell: Path(os.path.normpath(folder / cell))
        for cell in cells
        if cell.lower().endswith(tuple(IMAGE_SUFFIXES))
    }
    return list_folder(folder) + sorted(
        Entry(clean_name(cell), str(path))
        for cell, path in paths.items()
        if not path.is_relative_to(folder) and os.path.isfile(path)  # noqa: PTH113 (never raises)
    )


def _sort_out(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry], list[Skipped]]:
    """Images, tables and the rest."""
    images, tables, skipped = [], [], []
    for entry in entries:
        if is_clutter(entry.name):
            skipped.append(Skipped(file=entry.name, reason=CLUTTER))
        elif entry.problem:
            skipped.append(Skipped(file=entry.name, reason=entry.problem))
        elif entry.seems_an_image():
            images.append(entry)
        elif entry.suffix in TABLE_SUFFIXES:
            tables.append(entry)
        else:
            skipped.append(Skipped(file=entry.name, reason="not an image in a known format"))
    return images, tables, skipped


def _chosen_classes(labelling: Labelling, classes: Collection[str] | None) -> set[str]:
    found = {placement.label for placement in labelling.placements.values()}
    chosen = set(map(clean_label, classes or ()))
    if unknown := sorted(chosen - found):
        raise InputError(
            f"There is no class {listed(unknown)}: the data has {listed(sorted(found))}"
        )
    return chosen or found


def _inspect(entry: Entry) -> Inspection | str:
    try:
        return inspect_file(Path(entry.path))
    except InputError as error:
        return str(error)


def _take(reading: Reading, entry: Entry, file: Inspection | str, tile: int | None) -> None:
    if isinstance(file, str):
        reading.skipped.append(Skipped(file=entry.name, reason=file))
        return
    boxes: Sequence[Box | None] = tile_boxes(file.width, file.height, tile) if tile else [None]
    if not boxes:
        reason = f"at {file.width}×{file.height} pixels it is smaller than a tile"
        reading.skipped.append(Skipped(file=entry.name, reason=reason))
        return
    label, part, group, _ = reading.labelling.placements[entry.name]
    reading.files[file.digest] = file
    reading.samples += [
        Sample(entry.name, entry.path, file.digest, label, group, part, box) for box in boxes
    ]
    limits.ENTRIES.check(len(reading.samples), "The number of tiles")
