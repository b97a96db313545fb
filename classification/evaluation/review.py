"""What it costs and gains to pass a model's less sure answers to a person."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from classification.model_file import Validation

THRESHOLDS = (*(percent / 100 for percent in range(100)), 0.995, 0.999)


class Tally(NamedTuple):
    """What becomes of the validation images at one threshold.

    In inspection an image passes only if the model, alone, answers a good class.
    """

    threshold: float
    total: int
    alone: int  # answered at least this surely, so seen by nobody
    wrong: int  # of those
    good: int  # images of the good classes
    missed: int  # defects that pass
    false_rejects: int  # good images that do not pass: answered as a defect, or held for review

    @property
    def reviewed(self) -> int:
        return self.total - self.alone

    @property
    def defects(self) -> int:
        return self.total - self.good

    @property
    def alone_share(self) -> float | None:
        return _share(self.alone, self.total)

    @property
    def wrong_share(self) -> float | None:
        return _share(self.wrong, self.alone)

    @property
    def missed_share(self) -> float | None:
        return _share(self.missed, self.defects)

    @property
    def false_reject_share(self) -> float | None:
        return _share(self.false_rejects, self.good)


def tallies(
    validation: Validation,
    thresholds: Iterable[float] = THRESHOLDS,
    good_classes: Collection[int] = (),
) -> list[Tally]:
    answers = validation.probabilities.argmax(1)
    confidence = validation.probabilities.max(1).astype(float)
    wrong = answers != validation.targets
    is_good, seems_good = (np.isin(n, list(good_classes)) for n in (validation.targets, answers))

    def at(threshold: float) -> Tally:
        alone = confidence >= threshold
        passed = alone & seems_good
        sets = alone, alone & wrong, is_good, passed & ~is_good, is_good & ~passed
        return Tally(threshold, len(answers), *(int(images.sum()) for images in sets))

    return [at(threshold) for threshold in thresholds]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
