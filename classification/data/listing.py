"""Finding the files in a folder, and telling images from everything else."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from classification.data import limits
from classification.data.decoding import is_image
from classification.errors import InputError

CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__", "@eadir", "$recycle.bin"}
IMAGE_SUFFIXES = {
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpeg", ".jpg", ".pbm", ".pgm",
    ".png", ".ppm", ".tif", ".tiff", ".webp",
}  # fmt: skip


class Entry(NamedTuple):
    name: str  # as the user sees it, with "/" after each folder; only ever data
    path: str  # where its bytes are
    problem: str = ""  # why it cannot be read, if that is known already

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def seems_an_image(self) -> bool:
        """By its content; or by its name, so that a damaged image is reported as one."""
        return self.suffix in IMAGE_SUFFIXES or is_image(Path(self.path))


def clean_text(text: str) -> str:
    """Text that compares as it looks and that any database can store."""
    storable = text.encode(errors="replace").decode().replace("\0", "")
    return unicodedata.normalize("NFC", storable)


def clean_name(name: str) -> str:
    parts = clean_text(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def is_clutter(name: str) -> bool:
    """Whether an operating system or a tool left the file there."""
    return any(part.startswith(".") or part.lower() in CLUTTER for part in name.split("/"))


def list_folder(folder: Path, *, confined: bool = False) -> list[Entry]:
    """Every file below the folder. If `confined`, links may not lead out of it."""
    folder, entries = folder.resolve(), []
    most = limits.ENTRIES.value
    for entry in _walk(str(folder), "", (folder,), confined):
        entries.append(entry)
        if len(entries) > most:
            limits.ENTRIES.check(len(entries), "The folder")
    return sorted(entries)


def image_files(paths: Iterable[str | Path]) -> list[Path]:
    """The given files, and the images at any depth in the given folders."""
    found = []
    for path in map(Path, paths):
        if path.is_dir():
            found += [
                path / Path(entry.path).relative_to(path.resolve())
                for entry in list_folder(path)
                if not is_clutter(entry.name) and entry.seems_an_image()
            ]
        elif path.exists():
            found.append(path)
        else:
            raise InputError(f"{path} does not exist")
    return found


def _walk(folder: str, prefix: str, above: tuple[Path, ...], confined: bool) -> Iterator[Entry]:
    """`above` holds the real paths from the top down to `folder`, to notice loops of links."""
    try:
        children = list(os.scandir(folder))
    except OSError as error:
        yield Entry(prefix or ".", "", error.strerror or "cannot be listed")
        return
    for child in children:
        name = prefix + clean_name(child.name)
        if child.is_file(follow_symlinks=False):
            yield Entry(name, child.path)
            continue
        real = Path(os.path.realpath(child.path))
        if confined and not real.is_relative_to(above[0]):
            yield Entry(name, "", "a link that leads out of the folder")
        elif real.is_file():
            yield Entry(name, child.path)
        elif not real.is_dir() or real in above:
            yield Entry(name, "", "a broken link or a special file")
        elif is_clutter(name):
            yield Entry(name, "")
        else:
            yield from _walk(child.path, f"{name}/", (*above, real), confined)
