"""The surroundings in which a step runs."""

from dataclasses import dataclass

from classification.progress import SILENT, Progress
from classification.store import Store


@dataclass(frozen=True)
class Runtime:
    store: Store
    device: str = "cpu"  # or "cuda:N"
    progress: Progress = SILENT
