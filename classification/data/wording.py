"""Phrases that the messages about data share."""

from collections.abc import Sequence

MOST_NAMED = 5


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str]) -> str:
    """The first few names, quoted, and how many more there are."""
    shown = ", ".join(repr(name) for name in names[:MOST_NAMED])
    return f"{shown} and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else shown


def classes_that_have(names: Sequence[str]) -> str:
    return f"Class {listed(names)} has" if len(names) == 1 else f"Classes {listed(names)} have"
