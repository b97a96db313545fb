"""Tags and filters that every template has."""

import json
from typing import Any

from django import template
from django.forms.renderers import TemplatesSetting
from django.utils.html import format_html
from django.utils.text import capfirst

from webapp import charts

register = template.Library()


class FormRenderer(TemplatesSetting):
    field_template_name = "includes/field.html"


@register.simple_tag
def chart(figure: charts.Figure, label: str = "Chart") -> str:
    return format_html(
        '<div class="chart" role="img" aria-label="{}" style="height:{}px" data-figure="{}"></div>',
        label,
        figure["layout"].get("height", 300),
        json.dumps(charts.escaped(figure)),
    )


@register.simple_tag
def badge(state: str) -> str:
    return format_html('<span class="badge {}">{}</span>', state, state.capitalize())


@register.filter
def percent(share: float | None, digits: int = 1) -> str:
    return f"{share:.{digits}%}" if isinstance(share, int | float) else "–"


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return "–"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


@register.filter
def sentence(message: str | Exception | None) -> str:
    """With a capital, unless it starts with the name of a file, a model or a parameter."""
    text = str(message or "")
    return capfirst(text) if text.partition(" ")[0].isalpha() else text


@register.filter
def manages(user: Any, thing: Any) -> bool:
    return bool(user.manages(thing))
