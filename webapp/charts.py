"""Plotly figures as plain dictionaries, for the `{% chart %}` tag."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

Figure = dict[str, Any]

MARKUP_KEYS = {"hovertemplate", "texttemplate"}  # ours to write: never put users' text in these


def figure(*traces: dict[str, Any], **layout: Any) -> Figure:
    return {"data": list(traces), "layout": layout}


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {"title": {"text": title}, "automargin": True, **options}


def bars(values: Mapping[str, float], *, title: str = "") -> Figure:
    return figure(
        {"type": "bar", "x": list(values), "y": list(values.values())},
        xaxis=axis(type="category"),  # or a class named 007 would be the number 7
        yaxis=axis(title),
    )


def lines(
    x: Sequence[float], series: Mapping[str, Sequence[float | None]], *, x_title: str, y_title: str
) -> Figure:
    mode = "lines+markers" if len(x) < 40 else "lines"
    traces = (
        {"type": "scatter", "mode": mode, "name": name, "x": list(x), "y": list(y)}
        for name, y in series.items()
    )
    return figure(*traces, xaxis=axis(x_title), yaxis=axis(y_title), showlegend=len(series) > 1)


def escaped(value: Any) -> Any:
    """Plotly reads tags and links in any string, so make every string plain text."""
    match value:
        case str():
            return html.escape(value, quote=False)
        case dict():
            return {k: v if k in MARKUP_KEYS else escaped(v) for k, v in value.items()}
        case list() | tuple():
            return [escaped(item) for item in value]
        case float() if value - value != 0:  # JSON has neither NaN nor infinity
            return None
    return value
