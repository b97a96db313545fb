"""Finding resized or re-saved copies and repeat shots among many images."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from classification.data import likeness
from classification.data.groups import components
from classification.progress import SILENT, Progress

BUCKETS = 16  # an image is compared closely with its best match in each of these
PROMISING = 0.45  # the two cheap measures must reach this
SAME = 0.84  # agreement from which two images show the same thing
SURE = 0.99  # no doubt raises the bar above this
FEW, MANY = 20, 200  # images; the first is always a credible set of shots, and the second never
BATCH = 128  # images or pairs at a time, which keeps the work in the processor's cache


class Twins(NamedTuple):
    sets: np.ndarray  # for each image, a number that its copies and repeat shots share
    crowded: np.ndarray  # whether it resembled too many others for a loose match to count


def find_twins(
    thumbnails: np.ndarray, targets: np.ndarray, *, known: int = 0, progress: Progress = SILENT
) -> Twins:
    """Link the images that show the same thing. `targets` numbers their classes.

    The first `known` images were examined before, and are not linked to each other again.
    """
    count = len(thumbnails)
    if count < 2 or known == count:
        return Twins(np.arange(count), np.zeros(count, bool))
    bands = _batched(lambda rows: likeness.band_pass(thumbnails[rows]), np.arange(count))
    sketches = _batched(lambda rows: likeness.sketch(bands[rows]), np.arange(count))
    matches, scores = _best_in_buckets(sketches, known, progress.part(0, 0.7))

    def shifted(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return likeness.best_shifts(bands[pairs[:, 0]], bands[pairs[:, 1]])

    def agreement(pairs: np.ndarray) -> np.ndarray:
        progress.update(0.8)
        first, second = thumbnails[pairs.T]
        return likeness.agreement(first, second, shifted(pairs)[1])

    def bar(rows: np.ndarray) -> np.ndarray:
        """Halfway from what the image scores by coincidence to a perfect match."""
        stranger = matches[rows - known, scores[rows - known].argmin(axis=1)]
        by_chance = agreement(np.c_[rows, stranger]) * (count > FEW)
        return ((1 + np.maximum(by_chance, likeness.repetition(thumbnails[rows]))) / 2).clip(
            max=SURE
        )

    rows, buckets = np.nonzero(scores > PROMISING)
    pairs = np.unique(np.sort(np.c_[rows + known, matches[rows, buckets]], axis=1), axis=0)
    pairs = pairs[_batched(lambda batch: shifted(batch)[0], pairs) > PROMISING]
    strengths = _batched(agreement, pairs)
    pairs, strengths = pairs[strengths > SAME], strengths[strengths > SAME]
    judged, inverse = np.unique(pairs[:, 1], return_inverse=True)
    telling = strengths > _batched(bar, judged)[inverse]
    return _without_chains(pairs[telling], strengths[telling], targets)


def _batched(function: Callable[[np.ndarray], np.ndarray], items: np.ndarray) -> np.ndarray:
    if not len(items):
        return np.empty(0)
    first = function(items[:BATCH])
    results = np.empty((len(items), *first.shape[1:]), first.dtype)
    results[:BATCH] = first
    for start in range(BATCH, len(items), BATCH):
        results[start : start + BATCH] = function(items[start : start + BATCH])
    return results


def _best_in_buckets(
    sketches: np.ndarray, known: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """For each new image, its nearest other in each bucket, and their similarity.

    These are nearly its nearest neighbours, and a maximum costs far less than a partial sort.
    """
    count = len(sketches)
    edges = np.linspace(0, count, min(BUCKETS, count // 2) + 1).astype(int)
    matches = np.empty((count - known, len(edges) - 1), np.int64)
    scores = np.empty(matches.shape, np.float32)
    for start in progress.track(range(known, count, 4 * BATCH)):
        rows = np.arange(start, min(start + 4 * BATCH, count))
        for bucket, (low, high) in enumerate(pairwise(edges)):
            similarities = sketches[rows] @ sketches[low:high].T
            own = rows[(low <= rows) & (rows < high)]
            similarities[own - start, own - low] = -np.inf
            best = similarities.argmax(axis=1)
            matches[rows - known, bucket] = low + best
            scores[rows - known, bucket] = similarities[rows - start, best]
    return matches, scores


def _without_chains(pairs: np.ndarray, strengths: np.ndarray, targets: np.ndarray) -> Twins:
    """A set that swallows most of a class is a chain of look-alikes: keep its strongest links."""
    sets = components(len(targets), pairs.tolist())
    sizes = np.bincount(sets)[sets]
    share = sizes / np.bincount(targets)[targets]
    modest = np.isin(sets, sets[share <= 0.5]) & (sizes <= MANY)
    crowded = (sizes > FEW) & ~modest
    for bar in (0.9, 0.95, 0.98, 0.99, 0.995, 0.998, np.inf):
        too_large = crowded & (np.bincount(sets)[sets] > FEW)
        if not too_large.any():
            break
        kept = (strengths > bar) | ~too_large[pairs[:, 0]]
        pairs, strengths = pairs[kept], strengths[kept]
        sets = components(len(targets), pairs.tolist())
    return Twins(sets, crowded)
