"""Which samples must stay on one side of a split."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from classification.data.sample import Sample


def numbered(values: Iterable[Hashable]) -> np.ndarray:
    """A number for each value, counting distinct values by first occurrence."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.int64)


def components(count: int, links: Iterable[tuple[int, int]]) -> np.ndarray:
    """For each of `count` items, the number of its connected set, by first occurrence."""
    parents = list(range(count))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for first, second in links:
        parents[root(first)] = root(second)
    return numbered(map(root, range(count)))


def joined(*partitions: np.ndarray) -> np.ndarray:
    """The finest partition that keeps together whatever any of these numberings does."""
    links: list[tuple[int, int]] = []
    for numbers in partitions:
        _, firsts, inverse = np.unique(numbers, return_index=True, return_inverse=True)
        later = np.flatnonzero(firsts[inverse] != np.arange(len(numbers)))
        links += zip(later.tolist(), firsts[inverse[later]].tolist(), strict=True)
    return components(len(partitions[0]), links)


def by_name(names: Iterable[str]) -> np.ndarray:
    """Number the names, of which each empty one stands alone."""
    return numbered(name or row for row, name in enumerate(names))


def photos(samples: Sequence[Sample]) -> np.ndarray:
    """One number for the tiles, copies and repeat shots of a photo."""
    twins = {sample.digest: sample.twins for sample in samples if sample.twins}
    return numbered(twins.get(sample.digest, sample.digest) for sample in samples)


def whole_groups(samples: Sequence[Sample]) -> np.ndarray:
    """The groups as the data has them."""
    return joined(by_name(sample.group for sample in samples), photos(samples))


def group_numbers(samples: Sequence[Sample]) -> np.ndarray:
    """The groups that splits respect, numbered by first occurrence.

    A class with a single group is divided by photo, and one with a single photo by image.
    """
    targets = numbered(sample.label for sample in samples)
    groups = whole_groups(samples)
    for finer in (photos, _images):
        lone = groups_per_class(targets, groups)[targets] == 1
        if lone.any():
            units = finer(samples)
            groups = joined(np.where(lone, -1 - units, groups), units)
    return groups


def groups_per_class(targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    span = groups.max(initial=0) + 1
    return np.bincount(np.unique(targets * span + groups) // span)


def _images(samples: Sequence[Sample]) -> np.ndarray:
    return numbered(sample.key for sample in samples)
