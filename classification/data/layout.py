"""What the folders and the names of files say about them."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from classification.data.sample import Part
from classification.errors import InputError

PART_NAMES: dict[str, Part] = {
    "train": "train", "training": "train",
    "val": "validation", "valid": "validation", "validation": "validation", "dev": "validation",
    "test": "test", "testing": "test",
}  # fmt: skip

Folders = tuple[str, ...]


class Placement(NamedTuple):
    label: str
    part: Part = ""
    group: str = ""
    subfolder: str = ""  # the folder just inside its class's


def part_named(name: str) -> Part:
    return PART_NAMES.get(re.sub(r"[ _-]?set$", "", name.strip().lower()), "")


def first_part(names: Iterable[str]) -> Part:
    return next(filter(None, map(part_named, names)), "")


def place(names: Collection[str]) -> dict[str, Placement]:
    """Read class folders. Files that are in none are left out."""
    folders = {name: tuple(name.split("/")[:-1]) for name in names}
    placements = _place_folders(set(folders.values()))
    return {name: placements[path] for name, path in folders.items() if path in placements}


def parts_of(names: Collection[str]) -> dict[str, Part]:
    """The split that folders give to files whose labels come from elsewhere."""
    parts = {name: first_part(reversed(name.split("/")[:-1])) for name in names}
    return parts if len(set(parts.values()) - {""}) > 1 else {}


def name_pattern(text: str) -> re.Pattern[str]:
    """Compile a pattern for file names, such as `{group}_{label}_*`."""
    pieces = re.split(r"(\{label\}|\{group\}|\*+)", text.strip())
    fields = [piece for piece in pieces[1::2] if piece.startswith("{")]
    if not fields or len(fields) != len(set(fields)) or len(pieces) > 13:
        raise InputError(
            f"The name pattern {text!r} needs {{group}}, {{label}} or both, once each, and at "
            "most a few stars, as in {group}_{label}_*"
        )
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = (".*?" if "*" in p else f"(?P<{p[1:-1]}>.+?)" for p in pieces[1::2])
    return re.compile("".join(pieces) + r"(?:\.[a-z]\w{1,3})?", re.IGNORECASE)


def read_name(pattern: re.Pattern[str], name: str) -> dict[str, str]:
    """The label or group that the pattern finds in the file's own name."""
    match = pattern.fullmatch(name.rpartition("/")[2])
    return match.groupdict() if match else {}


def _wrappers(paths: Collection[Folders]) -> Folders:
    """The leading folders that hold nothing but one more folder, and perhaps stray files."""
    wrappers: Folders = ()
    while len(names := _names_at(paths, len(wrappers))) == 1 and _names_at(
        paths, len(wrappers) + 1
    ):
        wrappers += (*names,)
    return wrappers


def _names_at(paths: Collection[Folders], depth: int) -> set[str]:
    return {path[depth] for path in paths if len(path) > depth}


def _parts_at(paths: Collection[Folders], depth: int) -> dict[str, Part]:
    """The folders that make a split. A lone one is a class: trains are vehicles too."""
    names = _names_at(paths, depth)
    prefixes = {name.rpartition("_")[0] for name in names}  # as in seg_train and seg_test
    prefix = f"{prefixes.pop()}_" if len(prefixes) == 1 else ""
    parts = {name: part_named(name) or part_named(name.removeprefix(prefix)) for name in names}
    return parts if len(set(parts.values()) - {""}) > 1 else {}


def _place_folders(paths: set[Folders]) -> dict[Folders, Placement]:
    depth = len(_wrappers(paths))
    inner = {path: path[depth:] for path in paths if len(path) > depth}
    if parts := _parts_at(paths, depth):
        return _place_parts({path: rest for path, rest in inner.items() if parts[rest[0]]}, parts)
    if parts := _parts_at(paths, depth + 1):  # each class has its own train and test folders
        return {
            path: Placement(label, parts[rest[0]] if rest else "", subfolder="".join(rest[1:2]))
            for path, (label, *rest) in inner.items()
        }
    return {path: _in_class(rest, "") for path, rest in inner.items()}


def _place_parts(inner: dict[Folders, Folders], parts: dict[str, Part]) -> dict[Folders, Placement]:
    """Each part may have wrappers of its own, as in train/images/cats or test/test/cats."""
    wrappers = _wrappers([rest[1:] for rest in inner.values() if parts[rest[0]] == "train"])
    placements = {}
    for path, (top, *rest) in inner.items():
        for wrapper in wrappers:
            if rest and rest[0] in (wrapper, top):
                del rest[0]
        if rest:
            placements[path] = _in_class(tuple(rest), parts[top])
    return placements


def _in_class(folders: Folders, part: Part) -> Placement:
    return Placement(folders[0], part, subfolder="".join(folders[1:2]))
