"""Accuracy tables, laid out once for the page, the command line and every export."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple, TypeGuard

from classification.evaluation.figures import (
    BALANCED,
    METRICS,
    Figure,
    Metric,
    duration,
    leading_metric,
    percent,
)
from classification.evaluation.runs import Series, by_protocol, value_text

METHOD, DATA = "method", "data"  # the axes that every run has, beside its settings
Cell = str | float | Figure | None  # a bare number is a published percentage
Published = Callable[[Series], float | None]


class Column(NamedTuple):
    title: str
    key: str = ""  # what to sort by
    numeric: bool = False


class Line(NamedTuple):
    cells: list[Cell]
    series: Series | None = None  # unless the line spans several


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: list[Column]
    lines: list[Line]
    notes: list[str]
    warnings: list[str]
    order: str = ""  # the key that it is sorted by, after "-" if descending

    def titled(self, heading: str) -> "Sheet":
        return replace(self, title=f"{heading}: {self.title}")


def axes(series: Sequence[Series]) -> list[str]:
    """What the runs can be pivoted by."""
    return [METHOD, *_setting_keys(series), DATA]


def rankings(
    series: Sequence[Series],
    *,
    order: str = "",
    metric: Metric | None = None,
    published: Published | None = None,
) -> list[Sheet]:
    """A line for each series, and a sheet for each protocol. The default order is best first."""
    parts = by_protocol(series)
    return [_ranking(part, order, metric or leading_metric(part), published) for part in parts]


def pivots(
    series: Sequence[Series],
    *,
    across: str,
    down: str = METHOD,
    metric: Metric | None = None,
    published: Published | None = None,
) -> list[Sheet]:
    """One metric, with a column for each value of `across`.

    Whatever else varies gets lines of its own: folding it into a maximum would tune on the test
    images, and into a mean would describe no recipe.
    """
    parts = [list(series)] if series and DATA in (across, down) else by_protocol(series)
    return [_pivot(part, across, down, metric or leading_metric(part), published) for part in parts]


def _ranking(series: list[Series], order: str, lead: Metric, published: Published | None) -> Sheet:
    metrics = [lead, *(metric for metric in METRICS.values() if metric is not lead)]
    keys = _setting_keys(series)
    columns = [Column("Method", "name"), *(Column(key, key) for key in keys)]
    columns += [Column(metric.title, metric.key, numeric=True) for metric in metrics]
    if order.lstrip("-") not in {"submitted", *(column.key for column in columns)}:
        order = f"-{lead.key}"

    lines = []
    for each in _sorted(series, order):
        settings = [_label(each, key) for key in keys]
        figures = [Figure(metric, each, leads=metric is lead) for metric in metrics]
        lines.append(Line([each.first.name, *settings, *figures], each))
    _mark_best([cell for line in lines for cell in line.cells if _is_leading(cell)])

    if published and any(published(each) for each in series):
        position = len(keys) + 2
        columns.insert(position, Column("Paper", numeric=True))
        for line in lines:
            line.cells.insert(position, published(line.series) if line.series else None)
    devices = _devices(series)
    if len(devices) > 1:
        columns.append(Column("Device"))
        for line in lines:
            line.cells.append(", ".join(_devices([line.series] if line.series else [])))
    notes = _notes(series, lead, timed=True)
    return Sheet(_title(series), columns, lines, notes, _warnings(series), order)


def _pivot(
    series: list[Series], across: str, down: str, metric: Metric, published: Published | None
) -> Sheet:
    varying = [axis for axis in axes(series) if len({_label(s, axis) for s in series}) > 1]
    sides = [axis for axis in dict.fromkeys([down, *varying]) if axis != across] or [DATA]
    grid: dict[tuple[tuple[str, ...], int], dict[str, Figure]] = defaultdict(dict)
    taken: Counter[tuple[tuple[str, ...], str]] = Counter()  # the same recipe may have run twice
    places = {axis: _places(series, axis) for axis in [*sides, across]}
    for each in sorted(series, key=lambda s: [places[axis][_label(s, axis)] for axis in sides]):
        labels, head = tuple(_label(each, axis) for axis in sides), _label(each, across)
        grid[labels, taken[labels, head]][head] = Figure(metric, each)
        taken[labels, head] += 1
    _mark_best([figure for figures in grid.values() for figure in figures.values()])

    columns = [Column(axis.capitalize() if axis in (METHOD, DATA) else axis) for axis in sides]
    lines = [Line(list(labels)) for labels, _ in grid]
    for head in places[across]:
        title = head if across in (METHOD, DATA) else f"{across} = {head}"
        figures = [by_head.get(head) for by_head in grid.values()]
        added: dict[str, Sequence[Cell]] = {title if head else f"no {across}": figures}
        papers = [published(f.series) if f and published else None for f in figures]
        if any(papers):
            added[f"Paper, {head}"] = papers
        for title, cells in added.items():
            columns.append(Column(title, numeric=True))
            for line, cell in zip(lines, cells, strict=True):
                line.cells.append(cell)

    title = metric.title if DATA in (across, down) else f"{metric.title} on {_title(series)}"
    notes = _notes(series, metric, timed=metric.text is duration)
    return Sheet(title, columns, lines, notes, _warnings(series))


def _setting_keys(series: Sequence[Series]) -> list[str]:
    return list(dict.fromkeys(key for each in series for key in each.first.settings))


def _label(series: Series, axis: str) -> str:
    if axis == METHOD:
        return series.first.method
    if axis == DATA:
        return series.protocol_title
    return value_text(series.first.settings[axis]) if axis in series.first.settings else ""


def _places(series: Sequence[Series], axis: str) -> dict[str, int]:
    """The axis's labels in order: numbers ascending, then the others as they were submitted."""

    def place(each: Series) -> tuple[float, int]:
        value = each.first.settings.get(axis)
        return value if isinstance(value, int | float) else math.inf, each.first.id

    labels = dict.fromkeys(_label(each, axis) for each in sorted(series, key=place))
    return {label: position for position, label in enumerate(labels)}


def _sorted(series: list[Series], order: str) -> list[Series]:
    key, descending = order.lstrip("-"), order.startswith("-")
    if key == "submitted":
        return sorted(series, key=lambda each: each.first.id, reverse=descending)
    if key == "name":
        return sorted(series, key=lambda each: each.title.casefold(), reverse=descending)
    if key not in METRICS:
        places = _places(series, key)
        return sorted(series, key=lambda each: places[_label(each, key)], reverse=descending)

    def place(each: Series) -> tuple[bool, bool, float]:
        # A series that lacks some repeats was scored on other splits than the rest.
        value = Figure(METRICS[key], each).value or 0.0
        return not each.scores, not each.complete, -value if descending else value

    return sorted(series, key=place)


def _is_leading(cell: Cell) -> TypeGuard[Figure]:
    return isinstance(cell, Figure) and cell.leads


def _mark_best(figures: Sequence[Figure]) -> None:
    rivals = defaultdict(list)
    for figure in figures:
        if figure.metric.is_score and figure.series.complete:
            rivals[figure.series.protocol].append(figure)
    for comparable in rivals.values():
        top = max(figure.value or 0.0 for figure in comparable)
        for figure in comparable:
            figure.best = len(comparable) > 1 and figure.value == top


def _title(series: Sequence[Series]) -> str:
    optimistic = any(scores.optimistic for each in series for scores in each.scores)
    return series[0].protocol_title + (" (optimistic)" if optimistic else "")


def _devices(series: Sequence[Series]) -> list[str]:
    return sorted({scores.device for each in series for scores in each.scores})


def _notes(series: Sequence[Series], metric: Metric, *, timed: bool) -> list[str]:
    """How to read the figures."""
    counts = {len(each.scores) for each in series}
    if counts == {0}:
        return []
    notes = []
    if metric.is_score:
        notes.append("Scores are percentages.")
        if 1 in counts and metric.bounds:
            notes.append("Brackets hold a 95% interval that resamples groups of test images.")
        if max(counts) > 1:
            notes.append("± is the sample standard deviation over n repeats.")
    for comparable in by_protocol(series):
        if leading_metric(comparable) is BALANCED:
            guess = fmean(scores.majority_accuracy for s in comparable for scores in s.scores)
            notes.append(
                f"{comparable[0].first.data} is unbalanced: always answering its largest class "
                f"scores {percent(guess)}% accuracy."
            )
    if timed:
        notes.append(f"Times are as without the cache, on {' or '.join(_devices(series))}.")
    return notes


def _warnings(series: Sequence[Series]) -> list[str]:
    """Each warning once, with the names of its runs unless it holds for them all."""
    scored = [each for each in series if each.scores]
    concerned = defaultdict(list)
    for each in scored:
        for warning in dict.fromkeys(w for scores in each.scores for w in scores.warnings):
            concerned[warning].append(each)
    several_protocols = len(by_protocol(scored)) > 1
    warnings = []
    for warning, some in concerned.items():
        names = dict.fromkeys(s.protocol_title if several_protocols else s.title for s in some)
        warnings.append(warning if len(some) == len(scored) else f"{'; '.join(names)}: {warning}")
    return warnings
