"""What an import found."""

from collections.abc import Iterator

from pydantic import BaseModel

from classification.data.wording import counted

CLUTTER = "a hidden or system file"
BAR_WIDTH = 30  # characters


class Skipped(BaseModel):
    file: str
    reason: str


class UnmatchedRow(BaseModel):
    table: str
    row: int
    file: str
    reason: str


class ImportReport(BaseModel):
    classes: dict[str, int]  # images, or tiles, in each
    n_files: int = 0  # image files that were taken
    labels_from: str = ""
    tables: list[str] = []
    tile: int | None = None
    parts: dict[str, int] = {}  # of the data's own split
    skipped: list[Skipped] = []
    unmatched_rows: list[UnmatchedRow] = []
    duplicates: list[list[str]] = []  # copies and repeat shots; conflicting labels first
    identical: list[list[str]] = []  # the exact copies among them
    conflicts: list[list[str]] = []  # the duplicates whose labels differ
    n_groups: int = 0  # of several files, found or declared
    n_grouped: int = 0  # files in those
    small_classes: list[str] = []
    problems: list[str] = []  # what prevents training
    notes: list[str] = []  # what else the user should know, a line each

    @property
    def n_images(self) -> int:
        return sum(self.classes.values())

    def to_text(self) -> str:
        sections = [
            self._summary(),
            self._chart(),
            self._skipped(),
            _section("Unmatched rows", [
                f"{row.table}, row {row.row}: {row.file}: {row.reason}"
                for row in self.unmatched_rows
            ]),
            _section("Copies and repeat shots, each set kept on one side of a split", [
                "  ".join(files) + "  (labels differ)" * (number < len(self.conflicts))
                for number, files in enumerate(self.duplicates)
            ]),
            _section("Notes", self.notes),
            _section("Before training", self.problems),
        ]  # fmt: skip
        return "\n\n".join(filter(None, ("\n".join(map(_printable, lines)) for lines in sections)))

    def _summary(self) -> Iterator[str]:
        found = counted(self.n_files, "image")
        if self.tile:
            found = f"{counted(self.n_images, 'tile')} of {self.tile} pixels from {found}"
        classes = counted(len(self.classes), "class", "classes")
        yield f"{found} in {classes}, labelled by {', '.join(self.tables) or self.labels_from}"
        if self.parts:
            yield "Given split: " + ", ".join(f"{n:,} {part}" for part, n in self.parts.items())
        if self.n_groups:
            yield f"{counted(self.n_grouped, 'file')} in {counted(self.n_groups, 'group')}"

    def _chart(self) -> Iterator[str]:
        width, most = max(map(len, self.classes), default=0), max(self.classes.values(), default=1)
        for name, count in self.classes.items():
            yield f"  {name:{width}} {count:7,} {'#' * max(1, round(BAR_WIDTH * count / most))}"

    def _skipped(self) -> list[str]:
        lines = [f"{skip.file}: {skip.reason}" for skip in self.skipped if skip.reason != CLUTTER]
        if clutter := len(self.skipped) - len(lines):
            lines.append(counted(clutter, "hidden or system file"))
        return _section("Skipped", lines)


def _section(title: str, lines: list[str]) -> list[str]:
    return [f"{title}:", *(f"  {line}" for line in lines)] if lines else []


def _printable(line: str) -> str:
    """A file's name must not steer the terminal."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in line)
