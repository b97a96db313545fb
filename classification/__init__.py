"""Sightbench's library: labelled images in, a fitted model out.

>>> run = classification.train("photos/", recipe="quick")
>>> run.model.save("photos.sightbench")
>>> classification.load("photos.sightbench").predict(["new.jpg"])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from classification.errors import InputError

if TYPE_CHECKING:
    from classification.model import load
    from classification.run import train

__all__ = ["InputError", "load", "train"]

_HOMES = {"load": "classification.model", "train": "classification.run"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the parts which need no torch stay free of it."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
