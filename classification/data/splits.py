"""Dividing samples into training and test images: stratified, grouped and reproducible."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from classification.data.dealing import deal, draw, shuffled
from classification.data.groups import group_numbers, groups_per_class, numbered, whole_groups
from classification.data.sample import Sample
from classification.data.wording import classes_that_have, counted, listed
from classification.errors import InputError

__all__ = [
    "Division", "Round", "Split", "check_classes", "choose_split", "divide", "group_numbers",
    "has_given_split", "inner_folds", "reserve", "small_classes",
]  # fmt: skip

FEWEST_TEST_GROUPS = 10  # of each class, for a holdout to be the default
FORMS = "given, holdout:0.2, per-class:100, per-class:30,50, kfold:5 or loo"

Fold = tuple[np.ndarray, np.ndarray]  # the rows to train on and the rows to validate on


@dataclass(frozen=True)
class Split:
    kind: Literal["given", "holdout", "per-class", "kfold", "loo"]
    share: float = 0.0  # holdout: of each class, for testing
    count: int = 0  # kfold: folds; per-class: training images
    most_tested: int = 0  # per-class: test images of each class, or 0 for all the rest

    def __str__(self) -> str:
        numbers = ",".join(str(n) for n in (self.share, self.count, self.most_tested) if n)
        return f"{self.kind}:{numbers}" if numbers else self.kind

    @classmethod
    def parse(cls, text: str) -> "Split":
        match re.split(r"\s*[:,]\s*", text.strip().lower()):
            case ["given"]:
                return cls("given")
            case ["loo"]:
                return cls("loo")
            case ["holdout", share] if re.fullmatch(r"0?\.\d{1,4}", share) and float(share):
                return cls("holdout", share=float(share))
            case ["kfold", count] if _is_count(count) and int(count) > 1:
                return cls("kfold", count=int(count))
            case ["per-class", count] if _is_count(count):
                return cls("per-class", count=int(count))
            case ["per-class", count, most] if _is_count(count) and _is_count(most):
                return cls("per-class", count=int(count), most_tested=int(most))
        raise InputError(f"{text!r} is not a split: write it like {FORMS}")


class Round(NamedTuple):
    """Ascending indices of the samples to fit on and to test."""

    train: list[int]
    test: list[int]


@dataclass(frozen=True)
class Division:
    rounds: list[Round]
    warnings: list[str] = field(default_factory=list)
    leaks: int = 0  # test images of a given split whose group is in training too


def choose_split(text: str | None, samples: Sequence[Sample]) -> Split:
    """The split that `text` names, or without one the best for these samples."""
    if text:
        return Split.parse(text)
    check_classes(samples)
    if has_given_split(samples):
        return Split("given")
    holdout, groups = Split("holdout", share=0.2), group_numbers(samples)
    fewest = groups_per_class(numbered(sample.label for sample in samples), groups).min()
    if fewest * holdout.share >= FEWEST_TEST_GROUPS:
        return holdout
    return Split("kfold", count=min(5, int(groups.max()) + 1))


def has_given_split(samples: Sequence[Sample]) -> bool:
    return 0 < _given_test(samples).sum() < len(samples)


def small_classes(samples: Sequence[Sample]) -> list[str]:
    """The classes without two different images, one to learn from and one to test."""
    keys = defaultdict(set)
    for sample in samples:
        keys[sample.label].add(sample.key)
    return sorted(label for label in keys if len(keys[label]) < 2)


def check_classes(samples: Sequence[Sample]) -> None:
    """Raise InputError unless a classifier can be trained and tested on the samples."""
    classes = sorted({sample.label for sample in samples})
    if not classes:
        raise InputError("There are no images: add a folder of images for each class")
    if len(classes) == 1:
        raise InputError(f"There is only one class, {listed(classes)}: add images of a second")
    if small := small_classes(samples):
        raise InputError(
            f"{classes_that_have(small)} only one distinct image: "
            "add more, merge it into another class or leave it out"
        )


def divide(samples: Sequence[Sample], split: Split, seed: int) -> Division:
    """Apply the split. File names and the order of the samples play no part."""
    check_classes(samples)
    if split.kind == "given":
        return _divide_as_given(samples)
    keys = [(sample.key, sample.label) for sample in samples]
    order = np.array(sorted(range(len(samples)), key=keys.__getitem__))
    ordered = [samples[row] for row in order.tolist()]
    classes, targets = _targets(ordered)
    groups = group_numbers(ordered)
    masks = _masks(split, classes, targets, groups, seed)
    for train, _ in masks:
        _check_trained(classes, targets[train], "its groups cannot be divided: try another split")
    return Division(
        [Round(*(np.sort(order[mask]).tolist() for mask in pair)) for pair in masks],
        _divided_groups(ordered, classes, targets) + _shortfalls(split, classes, targets, masks),
    )


def inner_folds(targets: np.ndarray, groups: np.ndarray, count: int, seed: int) -> list[Fold]:
    """Up to `count` stratified, grouped folds whose training parts all have every class.

    So a class's only group is never validated, and there may be no fold at all.
    """
    folds = deal(targets, groups, count, seed)
    for target in np.flatnonzero(groups_per_class(targets, folds) == 1):
        rows = np.flatnonzero(targets == target)
        if folds[rows].min() >= 0:
            folds[groups == groups[rows[0]]] = -1
    return [_rows(folds == fold) for fold in range(count) if (folds == fold).any()]


def reserve(targets: np.ndarray, groups: np.ndarray, share: float, seed: int) -> Fold:
    """One such fold that validates on about `share` of each class."""
    return _rows(_hold_out(targets, groups, share, seed))


def _is_count(text: str) -> bool:
    return bool(re.fullmatch(r"[1-9][0-9]{0,8}", text))


def _rows(held: np.ndarray) -> Fold:
    return np.flatnonzero(~held), np.flatnonzero(held)


def _targets(samples: Sequence[Sample]) -> tuple[list[str], np.ndarray]:
    labels = [sample.label for sample in samples]
    return list(dict.fromkeys(labels)), numbered(labels)


def _named(classes: list[str], chosen: np.ndarray) -> list[str]:
    return sorted(classes[target] for target in np.flatnonzero(chosen))


def _hold_out(targets: np.ndarray, groups: np.ndarray, share: float, seed: int) -> np.ndarray:
    wanted = np.rint(np.bincount(targets) * share).astype(np.int64).clip(min=1)
    return draw(targets, groups, wanted, seed)


def _masks(
    split: Split, classes: list[str], targets: np.ndarray, groups: np.ndarray, seed: int
) -> list[Fold]:
    """Masks of the training and the test rows of each round."""
    if split.kind == "loo":
        return [(np.ones(len(targets), bool),) * 2]
    if split.kind == "per-class":
        return [_per_class(split, classes, targets, groups, seed)]
    if split.kind == "holdout":
        test = _hold_out(targets, groups, split.share, seed)
        return [(~test, test)]
    if split.count > (found := groups.max() + 1):
        raise InputError(f"{split} needs more than the {found} groups of images: use fewer folds")
    folds = deal(targets, groups, split.count, seed)
    return [(folds != fold, folds == fold) for fold in range(split.count)]


def _per_class(
    split: Split, classes: list[str], targets: np.ndarray, groups: np.ndarray, seed: int
) -> Fold:
    totals = np.bincount(targets)
    if short := _named(classes, totals <= split.count):
        raise InputError(
            f"{classes_that_have(short)} too few images for {split} to leave any for testing: "
            f"add more or use per-class:{totals.min() - 1}"
        )
    train = draw(targets, groups, np.full(len(classes), split.count), seed)
    test = ~train
    if split.most_tested:
        order = np.argsort(shuffled(groups, seed), kind="stable")
        for target in range(len(classes)):
            test[order[(test & (targets == target))[order]][split.most_tested :]] = False
    return train, test


def _given_test(samples: Sequence[Sample]) -> np.ndarray:
    """The test part, or without one the validation part. All the rest is for training."""
    tested = "test" if any(sample.part == "test" for sample in samples) else "validation"
    return np.array([sample.part == tested for sample in samples], dtype=bool)


def _divide_as_given(samples: Sequence[Sample]) -> Division:
    if not has_given_split(samples):
        raise InputError("The data has no split of its own: choose another, such as holdout:0.2")
    test = _given_test(samples)
    classes, targets = _targets(samples)
    _check_trained(classes, targets[~test], "add some or choose another split")
    groups = whole_groups(samples)
    leaks = int(np.isin(groups[test], groups[~test]).sum())
    warnings = _shortfalls(Split("given"), classes, targets, [(~test, test)])
    if leaks:
        warnings.append(
            f"The given split leaks: {leaks:,} of its {counted(int(test.sum()), 'test image')} "
            "share a group with a training image (a copy, or the same object), so the score may "
            "be optimistic."
        )
    return Division([Round(*(rows.tolist() for rows in _rows(test)))], warnings, leaks)


def _check_trained(classes: list[str], trained: np.ndarray, advice: str) -> None:
    if absent := _named(classes, np.bincount(trained, minlength=len(classes)) == 0):
        raise InputError(f"{classes_that_have(absent)} no training images; {advice}")


def _divided_groups(
    samples: Sequence[Sample], classes: list[str], targets: np.ndarray
) -> list[str]:
    if lone := _named(classes, groups_per_class(targets, whole_groups(samples)) == 1):
        return [
            f"{classes_that_have(lone)} only one group (one photo or object) and had to be split "
            "by image, so the score may not hold for new objects."
        ]
    return []


def _shortfalls(
    split: Split, classes: list[str], targets: np.ndarray, masks: list[Fold]
) -> list[str]:
    warnings = []
    tested = np.sum([np.bincount(targets[test], minlength=len(classes)) for _, test in masks], 0)
    if untested := _named(classes, tested == 0):
        warnings.append(f"{classes_that_have(untested)} no test images.")
    trained = np.bincount(targets[masks[0][0]])
    if split.kind == "per-class" and (inexact := _named(classes, trained != split.count)):
        warnings.append(
            f"{classes_that_have(inexact)} not exactly {split.count} training images, "
            "because groups are kept whole."
        )
    return warnings
