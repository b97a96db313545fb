"""The largest inputs that are accepted. Each limit is an environment variable."""

import os
from dataclasses import dataclass

from classification.errors import InputError


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str
    scale: int = 1  # pixels, bytes or files in one unit

    @property
    def value(self) -> int:
        """In pixels, bytes or files."""
        text = os.environ.get(self.variable) or self.default
        try:
            return round(float(text) * self.scale)
        except (ValueError, OverflowError):
            raise InputError(f"{self.variable} must be a number, not {text!r}") from None

    def __str__(self) -> str:
        return f"{self.value / self.scale:,.10g} {self.unit}"

    def check(self, amount: int, subject: str) -> None:
        if amount > self.value:
            raise InputError(f"{subject} is over the limit of {self} ({self.variable})")


PIXELS = Limit("SIGHTBENCH_MAX_MEGAPIXELS", 250, "megapixels", 10**6)
FILE_SIZE = Limit("SIGHTBENCH_MAX_FILE_MB", 1000, "MB", 10**6)
ARCHIVE_SIZE = Limit("SIGHTBENCH_MAX_ARCHIVE_GB", 100, "GB", 10**9)  # once unpacked
ENTRIES = Limit("SIGHTBENCH_MAX_FILES", 1_000_000, "files")  # or tiles
