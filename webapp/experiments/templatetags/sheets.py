"""`{% sheet table %}` shows one of the library's accuracy tables."""

from typing import Any, NamedTuple

from django import template
from django.template import RequestContext
from django.urls import reverse
from django.utils.html import format_html

from classification.evaluation.figures import Figure
from classification.evaluation.tables import Cell, Column, Line, Sheet
from webapp.ui import badge

register = template.Library()

STATES = ("running", "queued", "failed", "cancelled")  # which one speaks for runs without a score


class Scale(NamedTuple):
    """The range of a sheet's leading figures, with their uncertainty."""

    low: float
    high: float

    def place(self, value: float) -> str:
        return f"{(value - self.low) / (self.high - self.low or 1):.1%}"


@register.inclusion_tag("experiments/sheet.html", takes_context=True)
def sheet(context: RequestContext, table: Sheet, *, sortable: bool = False) -> dict[str, Any]:
    # Cells are written here: a template takes several times as long over a thousand of them.
    figures = [c for line in table.lines for c in line.cells if isinstance(c, Figure) and c.leads]
    ends = [end for figure in figures for end in _extent(figure)]
    scale = Scale(min(ends, default=0), max(ends, default=0))
    return {
        "request": context["request"],
        "sheet": table,
        "heads": [_head(column, table.order, sortable) for column in table.columns],
        "lines": [(line.series, _cells(line, scale)) for line in table.lines],
        "pickable": sum(line.series is not None for line in table.lines) > 1,
        "origins": "sweep" not in context,  # on a sweep's own page they would all be the same
    }


def _head(column: Column, order: str, sortable: bool) -> dict[str, Any]:
    direction = {column.key: "ascending", f"-{column.key}": "descending"}.get(order, "")
    descend = direction == "ascending" if direction else column.numeric
    return {
        "column": column,
        "direction": direction if column.key else "",
        "sort": "-" * descend + column.key if sortable and column.key else "",
    }


def _cells(line: Line, scale: Scale) -> list[str]:
    if line.series:  # the template writes the name, with its link
        return [_cell(cell, scale, pivoted=False) for cell in line.cells[1:]]
    return [_cell(cell, scale, pivoted=True) for cell in line.cells]


def _cell(cell: Cell, scale: Scale, *, pivoted: bool) -> str:
    if isinstance(cell, float):
        return format_html('<td class="number paper">{}</td>', f"{cell:g}")
    if not isinstance(cell, Figure):
        return format_html("<td>{}</td>", cell or "")
    if not cell.leads:
        return format_html('<td class="number">{} <small>{}</small></td>', cell.text, cell.spread)
    shaded = pivoted and cell.value is not None and cell.metric.is_score
    return format_html(
        '<td class="number lead{}" style="--shade:{}"><a href="{}">{}</a> <small>{}</small>{}</td>',
        " best" * cell.best,
        scale.place(cell.value or 0) if shaded else "0%",
        reverse("experiments:detail", args=[cell.series.first.id]),
        cell.text or badge(min(cell.unscored, key=STATES.index)),
        cell.spread,
        format_html("{}{}", _tally(cell), "" if pivoted else _whisker(cell, scale)),
    )


def _tally(figure: Figure) -> str:
    if len(figure.series.runs) == 1:
        return ""
    kind = "tally failed" if figure.unscored["failed"] else "tally"
    return format_html(' <small class="{}">{}</small>', kind, figure.tally)


def _whisker(figure: Figure, scale: Scale) -> str:
    if figure.value is None:
        return ""
    low, high = map(scale.place, _extent(figure))
    style = f"--low:{low};--high:{high};--at:{scale.place(figure.value)}"
    return format_html('<span class="whisker" style="{}"></span>', style)


def _extent(figure: Figure) -> tuple[float, ...]:
    if figure.value is None:
        return ()
    reach = figure.deviation or 0
    return figure.interval or (figure.value - reach, figure.value + reach)
