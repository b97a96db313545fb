"""Label tables: a row for each image, with its label and perhaps its split and group."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import PurePosixPath

from classification.data.layout import Placement, first_part, part_named
from classification.data.listing import Entry
from classification.data.matching import NameIndex
from classification.data.report import UnmatchedRow
from classification.data.spreadsheets import Rows, readings
from classification.data.wording import listed
from classification.errors import InputError

HEADINGS = {  # the likeliest first; letter case, spaces and punctuation do not count
    "file": (
        "file", "filename", "filepath", "path", "image", "imagename", "imagefile", "imagepath",
        "img", "photo", "imageid", "name", "id",
    ),
    "label": (
        "label", "labels", "class", "classname", "labelname", "category", "target", "species",
        "breed", "diagnosis", "classid", "labelid",
    ),
    "split": ("split", "set", "subset", "part", "partition", "dataset"),
    "group": ("group", "groupid", "groupname"),
}  # fmt: skip
MOST_TITLE_ROWS = 100


@dataclass
class Labelling:
    origin: str  # where the labels come from
    placements: dict[str, Placement]
    otherwise: str = ""  # why any other image has no label
    refusals: dict[str, str] = field(default_factory=dict)  # why a named image has no label
    unmatched: list[UnmatchedRow] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)  # those that name images
    notes: list[str] = field(default_factory=list)


def read_tables(tables: Sequence[Entry], names: Collection[str]) -> Labelling:
    """Label the images of these names. A table that names none of them is passed over."""
    labelling, claims = Labelling("a label table", {}, "not in the label table"), defaultdict(list)
    for table in tables:
        index = NameIndex(names, table.name.removesuffix(PurePosixPath(table.name).name))
        found = [_Table.find(table.name, rows, index) for rows in readings(table)]
        best = max(filter(None, found), key=lambda candidate: candidate.merit, default=None)
        if best:
            labelling.tables.append(table.name)
            for name, placement in best.read(labelling.unmatched):
                claims[name].append(placement)
    for name, placements in claims.items():
        labels = sorted({placement.label for placement in placements} - {""})
        if len(labels) == 1:
            labelling.placements[name] = next(p for p in placements if p.label)
        elif labels:
            labelling.refusals[name] = f"the label table gives it several labels: {listed(labels)}"
        else:
            labelling.refusals[name] = "its label in the table is empty"
    return labelling


@dataclass
class _Table:
    name: str
    index: NameIndex
    header: list[str]  # empty if there is none
    rows: dict[int, list[str]]  # by their numbers, all as wide as the widest
    file_column: int
    merit: tuple[int, int]

    @classmethod
    def find(cls, name: str, rows: Rows, index: NameIndex) -> "_Table | None":
        """Locate the header and the column that names images, if there is one."""
        width = max(map(len, rows), default=0)
        body = {n: row + [""] * (width - len(row)) for n, row in enumerate(rows, 1) if any(row)}
        if width < 2 or not body:
            return None
        start = _header_row(body, index)
        header = body.get(start, [])
        body = {number: row for number, row in body.items() if number > start and row != header}
        matches = [
            sum(bool(index.find(cell)) for cell in {row[column] for row in body.values()})
            for column in range(width)
        ]
        # Row numbers and numeric labels match images named 1.jpg, so the heading decides first.
        usable = [column for column in _headed(header, "file") if matches[column]]
        usable = usable or [c for c in range(width) if c not in _roles(header).values()]
        column = max(usable, key=matches.__getitem__, default=None)
        if column is None or not matches[column]:
            return None
        return cls(name, index, header, body, column, (len(_roles(header)), matches[column]))

    def read(self, unmatched: list[UnmatchedRow]) -> list[tuple[str, Placement]]:
        split, group = self._split_column(), _roles(self.header).get("group")
        label = self._label_column({self.file_column, split, group})
        stem = PurePosixPath(self.name).stem
        own_part = first_part(re.split(r"[\W_]+", stem))
        placed = []
        for number, row in self.rows.items():
            cell, part = row[self.file_column], "" if split is None else row[split]
            found = self.index.find(cell, hints=(part or own_part, row[label]))
            if len(found) != 1:
                reason = f"fits several images: {listed(found)}" if found else "no such image"
                unmatched.append(
                    UnmatchedRow(table=self.name, row=number, file=cell, reason=reason)
                )
            elif part and not part_named(part):
                raise InputError(
                    f"{self.name}, row {number}: the split {part!r} is not train, val or test"
                )
            else:
                named = "" if group is None else row[group]
                placed.append(
                    (found[0], Placement(row[label], part_named(part) or own_part, named))
                )
        return placed

    def _split_column(self) -> int | None:
        """Only `split` is a sure heading: under `part` or none, the values must be splits."""
        if "split" in (plain := [cell.lower() for cell in self.header]):
            return plain.index("split")
        for column in _headed(self.header, "split") if self.header else range(2, self._width):
            if all(part_named(row[column]) for row in self.rows.values() if row[column]):
                return column
        return None

    def _label_column(self, taken: set[int | None]) -> int:
        if headed := _headed(self.header, "label"):
            return headed[0]
        others = [
            column
            for column in range(self._width)
            if column not in taken and any(row[column] for row in self.rows.values())
        ]
        if len(others) != 1:
            raise InputError(
                f"{self.name} does not say which column holds the labels: head it 'label'"
            )
        return others[0]

    @property
    def _width(self) -> int:
        return len(next(iter(self.rows.values())))


def _header_row(rows: dict[int, list[str]], index: NameIndex) -> int:
    """The number of the row with most known headings above the first image, or 0."""

    def names_an_image(row: list[str]) -> bool:
        return any(index.find(cell) for cell in row if not cell.isdecimal())

    above = takewhile(lambda n: not names_an_image(rows[n]), islice(rows, MOST_TITLE_ROWS))
    headings = {number: len(_roles(rows[number])) for number in above}
    return max(headings, key=headings.__getitem__) if any(headings.values()) else 0


def _headed(header: list[str], role: str) -> list[int]:
    """The columns whose headings suggest the role, the likeliest first."""
    plain = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    return [plain.index(heading) for heading in HEADINGS[role] if heading in plain]


def _roles(header: list[str]) -> dict[str, int]:
    return {role: columns[0] for role in HEADINGS if (columns := _headed(header, role))}
