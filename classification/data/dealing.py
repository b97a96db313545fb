"""Sharing out whole groups so that every class is spread as evenly as they allow.

`targets` and `groups` number each row's class and group. Results depend on the order of the rows
and on the seed, not on the numbers that the groups happen to have.
"""

from collections import defaultdict

import numpy as np

from classification.data.groups import numbered

Tally = dict[int, int]  # a group's rows in each class


def shuffled(groups: np.ndarray, seed: int) -> np.ndarray:
    """The same groups, numbered from 0 in random order."""
    numbers = numbered(groups.tolist())
    return np.random.default_rng(seed % 2**64).permutation(numbers.max(initial=-1) + 1)[numbers]


def deal(targets: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The fold, below `count`, of each row."""
    groups = shuffled(groups, seed)
    sizes, totals = np.bincount(groups), np.bincount(targets)
    folds = np.zeros(len(sizes), dtype=np.int64)
    loads = np.zeros((len(totals), count), dtype=np.int64)
    single = sizes[groups] == 1

    larger = _tallies(targets[~single], groups[~single])
    for group in sorted(larger, key=lambda group: (-len(larger[group]), -sizes[group])):
        tally = larger[group]
        crowding = np.sum([loads[own] * rows / totals[own] ** 2 for own, rows in tally.items()], 0)
        folds[group] = np.lexsort((loads.sum(axis=0), crowding))[0]
        for target, rows in tally.items():
            loads[target, folds[group]] += rows

    for target in np.unique(targets[single]):
        singles = np.sort(groups[single & (targets == target)])
        folds[singles] = _emptiest_first(loads[target], loads.sum(axis=0), len(singles))
        loads[target] += np.bincount(folds[singles], minlength=count)
    return folds[groups]


def draw(targets: np.ndarray, groups: np.ndarray, wanted: np.ndarray, seed: int) -> np.ndarray:
    """A mask of whole groups with `wanted` rows of each class, or as near as they allow.

    It never takes all of a class, and takes some of each class where it can.
    """
    groups = shuffled(groups, seed)
    tallies, totals = _tallies(targets, groups), np.bincount(targets).tolist()
    pure: dict[int, list[int]] = defaultdict(list)
    for group, tally in tallies.items():
        if len(tally) == 1:
            pure[next(iter(tally))].append(group)

    chosen = _draw_mixed(tallies, wanted.tolist(), totals, has_pure=set(pure))
    taken = np.bincount(targets[np.isin(groups, chosen)], minlength=len(totals)).tolist()
    for target, candidates in pure.items():
        sizes = [tallies[group][target] for group in candidates]
        allowed = range(0 if taken[target] else 1, totals[target] - taken[target])
        picks = _subset(sizes, int(wanted[target]) - taken[target], allowed)
        chosen += [candidates[pick] for pick in picks]
    return np.isin(groups, chosen)


def _tallies(targets: np.ndarray, groups: np.ndarray) -> dict[int, Tally]:
    """Each group's tally, in the order of their numbers."""
    span = int(targets.max(initial=0)) + 1
    pairs, counts = np.unique(groups * span + targets, return_counts=True)
    tallies: dict[int, Tally] = defaultdict(dict)
    for pair, rows in zip(pairs.tolist(), counts.tolist(), strict=True):
        tallies[pair // span][pair % span] = rows
    return tallies


def _emptiest_first(loads: np.ndarray, ties: np.ndarray, rows: int) -> np.ndarray:
    """The folds that `rows` single rows go to if each joins the emptiest."""
    order = np.argsort(ties, kind="stable")
    levels = loads[order] + np.arange(rows)[:, None]
    folds = np.broadcast_to(np.arange(len(loads)), levels.shape)
    return order[folds.ravel()[np.lexsort((folds.ravel(), levels.ravel()))[:rows]]]


def _draw_mixed(
    tallies: dict[int, Tally], wanted: list[int], totals: list[int], has_pure: set[int]
) -> list[int]:
    """Which of the groups that span several classes to take."""
    mixed = {group: tally for group, tally in tallies.items() if len(tally) > 1}
    if not mixed:
        return []
    chosen, taken = [], [0] * len(totals)

    def take(group: int, most: list[int]) -> None:
        tally = tallies[group]
        if all(taken[c] + rows <= min(most[c], totals[c] - 1) for c, rows in tally.items()):
            chosen.append(group)
            for target, rows in tally.items():
                taken[target] += rows

    for group in tallies:  # the others take part so that every group has the same chance
        take(group, wanted)
    for group, tally in mixed.items():
        if any(not taken[target] and target not in has_pure for target in tally):
            take(group, totals)
    return [group for group in chosen if group in mixed]


def _subset(sizes: list[int], wanted: int, allowed: range) -> list[int]:
    """The earliest items whose sizes add up to the allowed sum that is nearest to `wanted`."""
    mask = (2 << (max(wanted, 0) + max(sizes))) - 1
    reachable = [1]  # bit s of entry i: some of the last i items add up to s
    for size in reversed(sizes):
        sums = reachable[-1]
        reachable.append(sums if sums == mask else (sums | sums << size) & mask)
    bits = f"{reachable[-1]:b}"[::-1]
    options = (total for total, bit in enumerate(bits) if bit == "1" and total in allowed)
    left = min(options, key=lambda total: abs(total - wanted), default=0)
    picks = []
    for item, size in enumerate(sizes):
        if not left:
            break
        if size <= left and reachable[-item - 2] >> (left - size) & 1:
            picks.append(item)
            left -= size
    return picks
