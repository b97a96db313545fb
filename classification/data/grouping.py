"""Joining the groups that the user declared with the copies and repeat shots that are found."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from classification.data.duplicates import find_twins
from classification.data.groups import by_name, joined, numbered, photos
from classification.data.likeness import SIDE
from classification.data.sample import Sample
from classification.progress import SILENT, Progress

FOUND = "~"  # begins the name of a group that nobody declared


class Grouping(NamedTuple):
    samples: list[Sample]  # with their `group` and `twins`
    crowded: int  # files that resemble too many others for repeat shots to be told


def group_samples(
    new: Sequence[Sample],
    thumbnails: Mapping[str, bytes],
    *,
    settled: Sequence[Sample] = (),
    progress: Progress = SILENT,
) -> Grouping:
    """The settled samples and then the new. `thumbnails` is by digest.

    Settled samples are only compared with new ones, so what a user has ungrouped stays so.
    """
    samples = [*settled, *new]
    labels = {s.digest: s.label for s in sorted(samples, key=lambda sample: sample.label)}
    old = {sample.digest for sample in settled}
    set_of, crowded = twins_of(labels, thumbnails, known=old, progress=progress)
    sets = joined(numbered(set_of[sample.digest] for sample in samples), photos(samples))
    twins = _name_twins(samples, sets.tolist())
    numbers = joined(sets, by_name(sample.group for sample in samples))
    groups = _name_groups(samples, twins, numbers.tolist())
    grouped = [
        sample._replace(group=group, twins=twin) if group else sample
        for sample, group, twin in zip(samples, groups, twins, strict=True)
    ]
    return Grouping(grouped, crowded)


def twins_of(
    labels: Mapping[str, str],
    thumbnails: Mapping[str, bytes],
    *,
    known: Collection[str],
    progress: Progress = SILENT,
) -> tuple[dict[str, int], int]:
    """For each labelled digest, a number that its twins share; and how many files are crowded.

    The `known` digests are not compared with each other.
    """
    digests = sorted(labels, key=lambda digest: (digest not in known, digest))
    pixels = np.frombuffer(b"".join(thumbnails[digest] for digest in digests), np.uint8)
    targets = numbered(labels[digest] for digest in digests)
    found = find_twins(pixels.reshape(-1, SIDE, SIDE), targets, known=len(known), progress=progress)
    return dict(zip(digests, found.sets.tolist(), strict=True)), int(found.crowded.sum())


def preferred_name(names: Collection[str]) -> str:
    """What joined groups are called: by a declared name if one has any."""
    return min(filter(None, names), key=lambda name: (name.startswith(FOUND), name), default="")


def _name_twins(samples: Sequence[Sample], sets: list[int]) -> list[str]:
    files: dict[int, set[tuple[str, str, str]]] = defaultdict(set)
    for sample, number in zip(samples, sets, strict=True):
        files[number].add((sample.digest, sample.name, sample.label))
    names = {n: FOUND + min(members)[0][:12] for n, members in files.items() if len(members) > 1}
    return [names.get(number, "") for number in sets]


def _name_groups(samples: Sequence[Sample], twins: list[str], groups: list[int]) -> list[str]:
    names: dict[int, set[str]] = defaultdict(set)
    for sample, twin, number in zip(samples, twins, groups, strict=True):
        if sample.group or twin:
            names[number] |= {sample.group, twin}
    chosen = {number: preferred_name(candidates) for number, candidates in names.items()}
    return [chosen.get(number, "") for number in groups]
