"""Reading CSV files and workbooks as rows of text."""

import csv
import io
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from classification.data import limits
from classification.data.listing import Entry, clean_text
from classification.errors import InputError

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES}
DELIMITERS = ",;\t|"

Rows = list[list[str]]


def readings(table: Entry) -> list[Rows]:
    """The ways to read the file: each sheet of a workbook, or the text cut by each delimiter."""
    path = Path(table.path)
    try:
        limits.FILE_SIZE.check(path.stat().st_size, table.name)
        if table.suffix in WORKBOOK_SUFFIXES:
            return _sheets(path)
        text = path.read_text(encoding="utf-8-sig")
        return [_cut(text, delimiter) for delimiter in DELIMITERS if delimiter in text]
    except UnicodeDecodeError:
        raise InputError(f"{table.name} is not UTF-8: save it as CSV UTF-8 or as xlsx") from None
    except (CalamineError, OSError) as error:
        raise InputError(f"{table.name} cannot be read as a table: {error}") from error


def _cut(text: str, delimiter: str) -> Rows:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        return [[_text(cell) for cell in row] for row in rows]
    except csv.Error:  # a stray quote has swallowed the rest, so this is not the delimiter
        return []


def _sheets(path: Path) -> list[Rows]:
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        ]
        return [
            [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
            for sheet in sheets
        ]


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():  # a workbook stores 7 as 7.0
        return str(int(cell))
    return " ".join(clean_text(str(cell)).split())
