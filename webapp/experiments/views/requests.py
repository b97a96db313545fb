"""Reading requests."""

import re

from django.http import QueryDict

from webapp.accounts.access import Request


def numbers(query: QueryDict, name: str) -> list[int]:
    return [int(text) for text in query.getlist(name) if re.fullmatch(r"[0-9]{1,18}", text)]


def number(query: QueryDict, name: str) -> int | None:
    return next(iter(numbers(query, name)), None)


def submitted(request: Request) -> bool:
    """Whether the user pressed the button. A form's posts through htmx only ask for a preview."""
    return request.method == "POST" and not request.htmx
