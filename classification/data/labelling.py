"""Giving each image its label, part and group: from folders, a table or its name."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, Field

from classification.data.layout import Placement, name_pattern, parts_of, place, read_name
from classification.data.listing import Entry, clean_text
from classification.data.tables import Labelling, read_tables
from classification.data.tiles import check_tile
from classification.data.wording import counted, listed
from classification.errors import InputError

FOLDERS = "class folders"
LONGEST_LABEL = 255  # characters
LABEL_TABLE = re.compile(r"label|annotation|(?<![a-z])(train|val|test)", re.IGNORECASE)

NameFields = dict[str, dict[str, str]]  # for each file, what the pattern found in its name


class ImportOptions(BaseModel):
    tile: int | None = Field(None, description="Cut each image into squares of this many pixels.")
    label: str = Field("", description="Put every image in this class.")
    pattern: str = Field("", description="What file names hold, such as {group}_{label}_*.")
    subfolders: bool = Field(False, description="Each folder inside a class is a group.")

    def check(self) -> None:
        """Raise InputError if they would suit no data at all."""
        check_tile(self.tile)
        if self.pattern:
            name_pattern(self.pattern)


def label_images(
    names: Sequence[str], tables: Sequence[Entry], options: ImportOptions, *, insist: bool
) -> Labelling:
    """With `insist`, the tables are the only source of labels."""
    pattern = name_pattern(options.pattern) if options.pattern else None
    in_names = {name: read_name(pattern, name) for name in names} if pattern else {}
    if names and pattern and not any(in_names.values()):
        raise InputError(f"The name pattern {options.pattern!r} fits no file, such as {names[0]!r}")

    if options.label:
        labelling = Labelling("the chosen class", dict.fromkeys(names, Placement(options.label)))
    elif pattern and "label" in pattern.groupindex:
        placements = {name: Placement(found["label"]) for name, found in in_names.items() if found}
        labelling = Labelling("file names", placements, "its name does not fit the pattern")
    else:
        labelling = _from_tables_or_folders(names, tables, insist)

    _complete(labelling, in_names, options)
    labelling.notes = _notes(labelling, in_names)
    return labelling


def clean_label(text: str) -> str:
    """One line, without the control characters that could steer a terminal."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", clean_text(text)).split())[:LONGEST_LABEL]


def _from_tables_or_folders(
    names: Sequence[str], tables: Sequence[Entry], insist: bool
) -> Labelling:
    folders = Labelling(FOLDERS, place(names), "not in a class folder")
    if not insist:
        tables = _plausible(tables, len({p.label for p in folders.placements.values()}) > 1)
    labelling = read_tables(tables, names)
    if insist and not labelling.tables:
        raise InputError(f"No row of {tables[0].name} names an image in its folder and a label")
    return labelling if labelling.tables else folders


def _plausible(tables: Sequence[Entry], has_class_folders: bool) -> list[Entry]:
    """Only a table whose name says so overrules class folders: others may be notes or results."""
    named = [table for table in tables if LABEL_TABLE.search(table.name.rpartition("/")[2])]
    if has_class_folders:
        return [table for table in named if table.suffix != ".txt"]
    return named or [table for table in tables if table.suffix != ".txt"]


def _complete(labelling: Labelling, in_names: NameFields, options: ImportOptions) -> None:
    """Add the parts and groups that have another source than the labels."""
    parts = {} if labelling.origin == FOLDERS else parts_of(labelling.placements)
    for name, placement in labelling.placements.items():
        group = in_names.get(name, {}).get("group") or placement.group
        labelling.placements[name] = Placement(
            clean_label(placement.label) or "_",
            placement.part or parts.get(name, ""),
            group or (placement.subfolder if options.subfolders else ""),
            placement.subfolder,
        )


def _notes(labelling: Labelling, in_names: NameFields) -> list[str]:
    notes = []
    if in_names and (unfit := [name for name in labelling.placements if not in_names[name]]):
        notes.append(
            f"The name pattern gives no group to {counted(len(unfit), 'file')}: {listed(unfit)}."
        )
    if any(place.subfolder and not place.group for place in labelling.placements.values()):
        notes.append(
            "Some classes have sub-folders. If each holds shots of one object, import them as "
            "groups, or the score will be optimistic."
        )
    return notes
