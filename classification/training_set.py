"""The images that one model is fitted on, and how they are divided for validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from classification.data.sample import Sample
from classification.data.splits import inner_folds, reserve
from classification.errors import InputError
from classification.files import fingerprint

INNER_FOLDS = 5
ENOUGH_VALIDATION = 2500  # rows; further folds would cost more than they tell
RESERVED_SHARE = 0.2

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class TrainingSet:
    samples: list[Sample]  # in the order of their content, with a number for a group
    seed: int

    @classmethod
    def of(cls, samples: Sequence[Sample], groups: Sequence[object], seed: int) -> "TrainingSet":
        """Puts the samples in a form that owes nothing to their names or to other images."""
        ordered = sorted(zip(samples, groups, strict=True), key=lambda p: (p[0].key, p[0].label))
        numbers: dict[object, str] = {}
        return cls(
            [s._replace(group=numbers.setdefault(g, str(len(numbers)))) for s, g in ordered], seed
        )

    @cached_property
    def key(self) -> str:
        return fingerprint([(s.key, s.label, s.group) for s in self.samples], self.seed)

    @cached_property
    def names_key(self) -> str:
        return fingerprint([sample.name for sample in self.samples])

    @cached_property
    def classes(self) -> list[str]:
        return sorted({sample.label for sample in self.samples})

    @cached_property
    def targets(self) -> Rows:
        numbers = {label: number for number, label in enumerate(self.classes)}
        return np.array([numbers[sample.label] for sample in self.samples])

    @cached_property
    def groups(self) -> Rows:
        return np.array([int(sample.group) for sample in self.samples])

    @cached_property
    def reserved(self) -> tuple[Rows, Rows]:
        """The rows that networks train on, and those kept for all later stages."""
        train, valid = reserve(self.targets, self.groups, RESERVED_SHARE, self.seed)
        if not len(valid):
            raise InputError(
                "a network needs some training images to validate on, but no class has two "
                "independent ones; add images or choose the quick recipe"
            )
        return train, valid

    def folds(self, *, trains_network: bool) -> list[tuple[Rows, Rows]]:
        if trains_network:
            return [self.reserved]
        folds = inner_folds(self.targets, self.groups, INNER_FOLDS, self.seed)
        validated = np.cumsum([len(valid) for _, valid in folds])
        return folds[: int(np.searchsorted(validated, ENOUGH_VALIDATION)) + 1]

    def subset(self, size: int, *, least: int = 1) -> "TrainingSet":
        """About `size` samples, as even across classes as they allow, and `least` of each.

        The choice goes by content, so similar training sets choose nearly the same images.
        """
        if size >= len(self.samples):
            return self
        counts = np.bincount(self.targets)
        quota = next(q for q in range(least, size + least + 1) if counts.clip(max=q).sum() >= size)
        order = sorted(range(len(self.samples)), key=lambda row: fingerprint(self.samples[row].key))
        by_class = np.array(order)[np.argsort(self.targets[order], kind="stable")]
        rows = np.concatenate([part[:quota] for part in np.split(by_class, counts.cumsum()[:-1])])
        return TrainingSet.of(
            [self.samples[row] for row in rows], self.groups[rows].tolist(), self.seed
        )
