"""Leave-one-out k-NN answers for a set of features with each of many others added in turn."""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad

from classification.base import Labels
from classification.working_set import items_at_once

SHORTLIST = 32  # neighbours of each row, beyond those that vote, that are tried first
COMB = 16  # entries of a row that `smallest` screens together
NO_ANSWER = -1


class LeaveOneOut:
    """Keeps the squared distances over the chosen features; rows of one group are infinitely far.

    A further feature only adds to a distance. So if a row's k best new distances within its
    shortlist of current neighbours are below every current distance outside it, they are the k
    best of all. Only the other rows are searched in full.
    """

    batch_size = 64

    def __init__(self, features: Tensor, labels: Labels, neighbours: int) -> None:
        count = len(features)
        spare = -count % COMB
        self.truth = labels
        self.neighbours = min(neighbours, count)
        self.targets = pad(labels.targets, (0, spare))
        self.columns = pad(features.T, (0, spare)).contiguous()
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
        size = items_at_once(self.shortlists.numel(), candidates.device)
        tried = [self._among_shortlists(block) for block in candidates.split(size)]
        answers, proven = (torch.cat(parts) for parts in zip(*tried, strict=True))
        doubtful = (~proven).T.nonzero()  # by row, so that its distances are fetched once
        size = items_at_once(self.distances.shape[1], candidates.device)
        for block in doubtful.split(size):
            rows, which = block.unbind(1)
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

    def _among_all(self, rows: Tensor, candidates: Tensor) -> Tensor:
        gaps = self.columns.index_select(0, candidates).sub_(self.columns[candidates, rows, None])
        distances = self.distances.index_select(0, rows).addcmul_(gaps, gaps)
        return self._vote(*smallest(distances, self.neighbours))

    def _vote(self, distances: Tensor, voters: Tensor) -> Tensor:
        """The commonest class among the voters, who come nearest first; the nearer wins a tie."""
        ballots = self.targets[voters].masked_fill_(distances.isinf(), NO_ANSWER)
        support = (ballots[..., None] == ballots[..., None, :]).sum(-1) * (ballots != NO_ANSWER)
        return ballots.gather(-1, support.argmax(-1, keepdim=True)).squeeze(-1)


def smallest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` smallest along the last axis, ascending, and their places.

    `amin` is many times faster than `topk`, so a long row is first dealt into combs: only those
    with the smallest minima can hold the answer.
    """
    combs, odd = divmod(values.shape[-1], COMB)
    if odd or combs <= 2 * count:
        return values.topk(count, largest=False)
    best = values.unflatten(-1, (COMB, combs)).amin(-2).topk(count, largest=False).indices
    teeth = torch.arange(0, values.shape[-1], combs, device=values.device)
    places = (best[..., None, :] + teeth[:, None]).flatten(-2)
    found, among = values.gather(-1, places).topk(count, largest=False)
    return found, places.gather(-1, among)
