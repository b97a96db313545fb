"""Leave-one-out k-NN answers for a set of features with each of many others added in turn."""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad

from classification.base import Labels
from classification.working_set import items_at_once

SHORTLIST = 15  # nearest rows so far, beyond those that vote, that are tried first
WINDOW = 128  # rows with the nearest values of a candidate, which are tried next
COMB = 16  # entries of a row that `smallest` screens together
NO_ANSWER = -1


class LeaveOneOut:
    """Keeps the squared distances over the chosen features; rows of one group are infinitely far.

    A candidate adds its squared gap to each distance, so the sum is at least either part. The k
    best among a few rows are therefore the k best of all if no other row has so small a current
    distance, or so small a gap. Only where neither proves it are all rows searched.
    """

    batch_size = 64

    def __init__(self, features: Tensor, labels: Labels, neighbours: int) -> None:
        count = len(features)
        spare = -count % COMB
        self.truth = labels
        self.neighbours = min(neighbours, count)
        self.targets = pad(labels.targets, (0, spare))
        self.columns = pad(features.T, (0, spare)).contiguous()
        self.ranked, self.order = self.columns[:, :count].sort()
        self.ranks = self.order.argsort()
        self.distances = features.new_full((count, count + spare), math.inf)
        self.distances[:, :count].masked_fill_(labels.groups[:, None] != labels.groups, 0)
        self._draw_shortlists()

    def add(self, column: int) -> None:
        values = self.columns[column]
        height = items_at_once(2 * len(values), values.device)
        own = values[: len(self.distances), None]
        for distances, rows in zip(self.distances.split(height), own.split(height), strict=True):
            gaps = values - rows
            distances.addcmul_(gaps, gaps)
        self._draw_shortlists()

    def answers(self, candidates: Tensor) -> Tensor:
        """Each row's class if that candidate were added: (candidates, rows)."""
        answers = candidates.new_empty(len(candidates), len(self.distances))
        proven = torch.empty_like(answers, dtype=torch.bool)
        size = items_at_once(self.shortlists.numel(), candidates.device)
        for which in torch.arange(len(candidates), device=candidates.device).split(size):
            answers[which], proven[which] = self._among_shortlists(candidates[which])
        for rows, which in _doubtful(proven, WINDOW):
            answers[which, rows], proven[which, rows] = self._among_windows(rows, candidates[which])
        for rows, which in _doubtful(proven, self.distances.shape[1]):
            answers[which, rows] = self._among_all(rows, candidates[which])
        return answers

    def _draw_shortlists(self) -> None:
        count = min(self.neighbours + SHORTLIST, self.distances.shape[1])
        self.shortlist_distances, self.shortlists = smallest(self.distances, count)

    def _among_shortlists(self, candidates: Tensor) -> tuple[Tensor, Tensor]:
        """The answers, and whether each is certain to be that of a full search."""
        values = self.columns[candidates]
        gaps = values.index_select(1, self.shortlists.flatten()).unflatten(1, self.shortlists.shape)
        gaps -= values[:, : len(self.shortlists), None]
        distances, places = smallest(self.shortlist_distances.addcmul(gaps, gaps), self.neighbours)
        voters = self.shortlists.expand_as(gaps).gather(2, places)
        proven = distances[..., -1] <= self.shortlist_distances[:, -1]
        return self._vote(distances, voters), proven

    def _among_windows(self, rows: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
        count = len(self.distances)
        width = min(WINDOW, count)
        first = (self.ranks[candidates, rows] - width // 2).clamp_(0, count - width)
        others, gaps = (
            table.flatten().unfold(0, width, 1).index_select(0, candidates * count + first)
            for table in (self.order, self.ranked)
        )
        gaps -= self.columns[candidates, rows, None]
        current = self.distances.take(others + rows[:, None] * self.distances.shape[1])
        distances, places = smallest(current.addcmul_(gaps, gaps), self.neighbours)
        below = gaps[:, 0].masked_fill(first == 0, math.inf)
        above = gaps[:, -1].masked_fill(first == count - width, math.inf)
        # Not "at most": equal values lie in the order of the rows, which may give the class away.
        proven = distances[:, -1] < torch.minimum(below.square(), above.square())
        return self._vote(distances, others.gather(1, places)), proven

    def _among_all(self, rows: Tensor, candidates: Tensor) -> Tensor:
        gaps = self.columns.index_select(0, candidates).sub_(self.columns[candidates, rows, None])
        distances = self.distances.index_select(0, rows).addcmul_(gaps, gaps)
        return self._vote(*smallest(distances, self.neighbours))

    def _vote(self, distances: Tensor, voters: Tensor) -> Tensor:
        """The commonest class among the voters, who come nearest first; the nearer wins a tie."""
        ballots = self.targets[voters].masked_fill_(distances.isinf(), NO_ANSWER)
        if self.neighbours == 1:
            return ballots.squeeze(-1)
        support = (ballots[..., None] == ballots[..., None, :]).sum(-1) * (ballots != NO_ANSWER)
        return ballots.gather(-1, support.argmax(-1, keepdim=True)).squeeze(-1)


def _doubtful(proven: Tensor, values_each: int) -> list[tuple[Tensor, ...]]:
    """Blocks of (rows, candidates) still to answer; by row, so its distances are fetched once."""
    pairs = (~proven).T.nonzero()
    blocks = pairs.split(items_at_once(values_each, proven.device))
    return [block.unbind(1) for block in blocks if len(block)]


def smallest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` smallest along the last axis, ascending, and their places.

    `amin` is many times faster than `topk`, so a long row is first dealt into combs: only those
    with the smallest minima can hold the answer.
    """
    combs, odd = divmod(values.shape[-1], COMB)
    if odd or combs <= 4 * count:
        return values.min(-1, keepdim=True) if count == 1 else values.topk(count, largest=False)
    _, best = smallest(values.unflatten(-1, (COMB, combs)).amin(-2), count)
    teeth = torch.arange(0, values.shape[-1], combs, device=values.device)
    places = (best[..., None, :] + teeth[:, None]).flatten(-2)
    found, among = values.gather(-1, places).topk(count, largest=False)
    return found, places.gather(-1, among)
