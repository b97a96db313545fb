"""Turning what an upload holds into files that the library can read."""

import json
from pathlib import Path

from classification.data import limits
from classification.data.archives import ARCHIVE_SUFFIXES, CHUNK, unpack
from classification.data.listing import Entry, is_clutter, list_folder
from classification.errors import InputError
from classification.progress import Progress
from webapp.datasets import demo
from webapp.datasets.models import Upload
from webapp.datasets.storage import folder_size
from webapp.datasets.uploads import permitted_folder


def entries_of(upload: Upload, scratch: Path, progress: Progress) -> list[Entry]:
    if upload.is_demo:
        return demo.write(scratch)
    if upload.folder:
        return list_folder(permitted_folder(upload.folder), confined=True)
    return received_entries(upload.stream_path, upload.manifest_path, scratch, progress)


def received_entries(stream: Path, listing: Path, scratch: Path, progress: Progress) -> list[Entry]:
    """The files that a client sent, from an upload's stream and manifest."""
    if not stream.exists():
        raise InputError("The uploaded files have been cleared away: upload them again")
    manifest = json.loads(listing.read_bytes())
    if len(manifest) == 1 and _is_archive(Entry(manifest[0][0], str(stream)), lone=True):
        return unpack(stream, scratch / "archive", progress)
    files = _cut_stream(stream, manifest, scratch, progress.part(0, 0.5))
    return _with_archives_opened(files, scratch, progress.part(0.5, 1))


def _is_archive(entry: Entry, *, lone: bool = False) -> bool:
    """Only what was dropped itself is opened, not an archive that lies in a dropped folder."""
    if "/" in entry.name or is_clutter(entry.name):
        return False
    return entry.suffix in ARCHIVE_SUFFIXES or (lone and not entry.seems_an_image())


def _cut_stream(
    path: Path, manifest: list[tuple[str, int]], scratch: Path, progress: Progress
) -> list[Entry]:
    entries = []
    with path.open("rb") as stream:
        for number, (name, size) in enumerate(progress.track(manifest)):
            entries.append(Entry(name, str(scratch / str(number))))
            with Path(entries[-1].path).open("wb") as file:
                for done in range(0, size, CHUNK):
                    file.write(stream.read(min(CHUNK, size - done)))
    return entries


def _with_archives_opened(files: list[Entry], scratch: Path, progress: Progress) -> list[Entry]:
    """Of several archives, such as cats.zip and dogs.zip, each counts as a folder."""
    archives = [file for file in files if _is_archive(file)]
    entries = [file for file in files if not _is_archive(file)]
    for number, archive in enumerate(archives):
        part = progress.part(number / len(archives), (number + 1) / len(archives))
        inside = unpack(Path(archive.path), scratch / f"archive-{number}", part)
        folder = Path(archive.name).stem.removesuffix(".tar") + "/" if len(archives) > 1 else ""
        entries += [e._replace(name=folder + e.name.removeprefix(folder)) for e in inside]
        limits.ENTRIES.check(len(entries), "The upload")
        limits.ARCHIVE_SIZE.check(folder_size(scratch), "The unpacked upload")
    return entries
