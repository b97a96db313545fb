"""`{% exhibits list %}` shows what a model's blocks have to say about their fit."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from django import template

from classification.report import Curves, Exhibit, Patches, Table
from webapp import charts
from webapp.experiments.patches import strip_url

register = template.Library()


@register.inclusion_tag("experiments/exhibits.html")
def exhibits(items: Sequence[Exhibit]) -> dict[str, Any]:
    return {"exhibits": items}


@register.filter
def as_chart(curves: Curves) -> charts.Figure:
    return charts.lines(curves.x, curves.lines, x_title=curves.x_title, y_title=curves.y_title)


@register.filter
def strips(patches: Patches) -> list[tuple[str, str]]:
    return [(name, strip_url(row, patches.side)) for name, row in patches.rows.items()]


@register.filter
def is_number(value: object) -> bool:
    return isinstance(value, int | float)


@register.filter
def rounded(value: object) -> object:
    return f"{value:.4g}" if isinstance(value, float) else value


@register.filter
def headed(table: Table) -> list[tuple[str, object]]:
    """Each column's title with its first value, by which it is aligned."""
    return list(zip_longest(table.columns, table.rows[0] if table.rows else []))
