"""What an experiment found, in the form that pages and the command line read without torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from classification.bundle import read_arrays, read_manifest


class ClassScore(BaseModel):
    label: str
    support: int  # test images
    precision: float | None  # None if the class was never answered
    recall: float | None  # None if it has no test image
    f1: float | None


class Candidate(BaseModel):
    """A recipe that `auto` considered."""

    name: str
    state: Literal["running", "validated", "dropped", "skipped"]
    score: float | None = None  # balanced accuracy on inner folds of the training images
    reason: str = ""  # why it was dropped or skipped
    chosen: bool = False


class Result(BaseModel):
    """An experiment's scores on its test images. Shares run from 0 to 1."""

    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    top5_accuracy: float
    interval: tuple[float, float]  # 95%, of the accuracy, resampling groups
    balanced_interval: tuple[float, float]
    majority_accuracy: float  # what always answering the largest class scores
    unbalanced: bool  # then balanced accuracy is the figure to lead with
    accuracy_without_context: float | None = None  # of the same classifier, before rescoring
    n_train: int  # of the model that is kept
    n_test: int
    n_features: int
    classes: list[str]
    per_class: list[ClassScore]
    confusion: list[list[int]]  # [true class][answered class]
    split: str
    optimistic: bool  # the protocol flatters, and `warnings` says how
    warnings: list[str]
    training_seconds: float  # as if nothing had been cached
    seconds_per_image: float
    device: str
    candidates: list[Candidate] = []

    @classmethod
    def read(cls, path: Path) -> "Result":
        return cls.model_validate(read_manifest(path)["result"])


@dataclass(frozen=True)
class Predictions:
    """The answer for each test image, with classes numbered as in `Result.classes`."""

    keys: list[str]  # `Sample.key`
    names: list[str]
    groups: NDArray[np.int64]
    targets: NDArray[np.int64]
    top_classes: NDArray[np.int64]  # (images, at most 5), the likeliest first
    top_probabilities: NDArray[np.float32]
    unfamiliar: NDArray[np.bool_]

    @property
    def answers(self) -> NDArray[np.int64]:
        return self.top_classes[:, 0]

    @property
    def correct(self) -> NDArray[np.bool_]:
        return self.answers == self.targets

    @classmethod
    def read(cls, path: Path) -> "Predictions":
        manifest = read_manifest(path)
        return cls(manifest["keys"], manifest["names"], **read_arrays(path))
