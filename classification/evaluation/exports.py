"""Tables as plain text, Markdown, LaTeX and records. Users' text stays text in each."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from classification.data.splits import group_numbers
from classification.evaluation.figures import Figure
from classification.evaluation.tables import Cell, Column, Line, Sheet
from classification.experiment import Experiment
from classification.report import Table
from classification.results import Predictions

LATEX_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line's end it would open an optional argument
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "χ": r"$\chi$",
    "²": r"$^2$",
}


def as_text(sheet: Sheet) -> str:
    rows = _rows(sheet, _one_line, "{}")
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["─" * width for width in widths])
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([_one_line(sheet.title), "", *lines, "", *map(_one_line, _footnotes(sheet))])


def as_markdown(sheet: Sheet) -> str:
    rows = _rows(sheet, _markdown, "**{}**")
    rows.insert(1, ["---:" if column.numeric else "---" for column in sheet.columns])
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    footnotes = [_markdown(note) for note in _footnotes(sheet)]
    return "\n\n".join([f"**{_markdown(sheet.title)}**", table, *footnotes])


def as_latex(sheet: Sheet) -> str:
    """A table for the booktabs package."""
    head, *body = (f"    {' & '.join(row)} \\\\" for row in _rows(sheet, _latex, r"\textbf{{{}}}"))
    alignment = "".join("r" if column.numeric else "l" for column in sheet.columns)
    caption = _latex(" ".join([f"{sheet.title}.", *_footnotes(sheet)]))
    return "\n".join(
        [
            r"\begin{table}",
            r"  \centering",
            rf"  \caption{{{caption}}}",
            rf"  \begin{{tabular}}{{{alignment}}}",
            r"    \toprule",
            head,
            r"    \midrule",
            *body,
            r"    \bottomrule",
            r"  \end{tabular}",
            r"\end{table}",
        ]
    )


WRITERS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}


def document(sheets: Sequence[Sheet], form: str) -> str:
    return "\n\n".join(WRITERS[form](sheet).rstrip() for sheet in sheets) + "\n"


def exhibit_sheet(table: Table) -> Sheet:
    lines = [
        Line([f"{v:.4g}" if isinstance(v, float) else str(v) for v in row]) for row in table.rows
    ]
    notes = [table.caption] if table.caption else []
    return Sheet(table.title, list(map(Column, table.columns)), lines, notes, [])


def records(sheet: Sheet) -> list[dict[str, Any]]:
    """Each line's unrounded values by column, with shares from 0 to 1."""
    found = []
    for line in sheet.lines:
        record: dict[str, Any] = {}
        for column, cell in zip(sheet.columns, line.cells, strict=True):
            name = column.key or column.title
            if isinstance(cell, Figure):
                record |= {name + ending: value for ending, value in cell.fields().items()}
            else:
                record[name] = round(cell / 100, 6) if isinstance(cell, float) else cell
        found.append(record)
    return found


def spreadsheet(sheets: Sequence[Sheet]) -> list[list[Any]]:
    """A header and rows, each of which names its table and carries that table's warnings."""
    rows = [(sheet, record) for sheet in sheets for record in records(sheet)]
    names = list(dict.fromkeys(name for _, record in rows for name in record))
    return [
        ["table", *names, "notes", "warnings"],
        *(
            [sheet.title, *map(record.get, names), " ".join(sheet.notes), " ".join(sheet.warnings)]
            for sheet, record in rows
        ),
    ]


def prediction_rows(predictions: Predictions, classes: Sequence[str]) -> Iterator[list[Any]]:
    runners_up = range(2, predictions.top_classes.shape[1] + 1)
    yield [
        *("file", "key", "label", "correct", "unfamiliar", "answer", "probability"),
        *(f"{word} {place}" for place in runners_up for word in ("answer", "probability")),
    ]
    correct = predictions.correct
    for row, (name, key) in enumerate(zip(predictions.names, predictions.keys, strict=True)):
        top = zip(predictions.top_classes[row], predictions.top_probabilities[row], strict=True)
        yield [
            *(name, key, classes[predictions.targets[row]]),
            *(bool(correct[row]), bool(predictions.unfamiliar[row])),
            *(value for number, p in top for value in (classes[number], round(float(p), 6))),
        ]


def split_rows(experiment: Experiment) -> list[list[Any]]:
    """Each image's part. Under k folds, that is the fold in which it is tested."""
    rounds = experiment.division.rounds
    parts = dict.fromkeys(rounds[0].train, "train")
    for fold, each in enumerate(rounds, start=1):
        tested = "train and test" if experiment.leaves_one_out else "test"
        parts |= dict.fromkeys(each.test, f"fold {fold}" if len(rounds) > 1 else tested)
    groups = group_numbers(experiment.samples).tolist()
    return [
        ["file", "key", "label", "group", "part"],
        *(
            [sample.name, sample.key, sample.label, groups[row], parts.get(row, "unused")]
            for row, sample in enumerate(experiment.samples)
        ),
    ]


def _rows(sheet: Sheet, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    def written(cell: Cell) -> str:
        if not isinstance(cell, Figure):
            return escape(f"{cell:g}" if isinstance(cell, float) else cell or "")
        value = bold.format(cell.text) if cell.best else cell.text
        tally = f"({cell.tally})" if cell.text and cell.tally else cell.tally
        return " ".join(filter(None, [value, escape(cell.spread), escape(tally)]))

    titles = [escape(column.title) for column in sheet.columns]
    return [titles, *([written(cell) for cell in line.cells] for line in sheet.lines)]


def _footnotes(sheet: Sheet) -> list[str]:
    notes = [" ".join(sheet.notes)] if sheet.notes else []
    return [*notes, *(f"Warning: {warning}" for warning in sheet.warnings)]


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)


def _markdown(text: str) -> str:
    # A bracket is harmless unless a link's target follows it, and intervals read better without.
    return re.sub(r"[\\`*_|<>&#~$]|(?<=\])[(\[:]", r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    return _one_line(text).translate(str.maketrans(LATEX_SIGNS))
