"""Bags of spatial visual words (Wang et al.), and the spatial pyramid (Lazebnik et al.)."""

from itertools import pairwise
from typing import Self

import torch
from torch import Tensor

from classification.base import LocalEncoder, Points
from classification.blocks.encoders import Words
from classification.encoding.grid import members
from classification.encoding.kmeans import kmeans, nearest
from classification.encoding.samples import at_least_one_point

WORDS_SHOWN = 64
POINTS_SHOWN = 8  # of each word


def pyramid_weights(levels: tuple[int, ...]) -> list[float]:
    """Each cell's weight in the pyramid match kernel: ¼, ¼ and ½ at levels 1, 2 and 4."""
    return [
        (level - coarser) / levels[-1]
        for coarser, level in pairwise((0, *levels))
        for _ in range(level**2)
    ]


class BagOfWords(LocalEncoder[Words]):
    vocabularies_: Tensor  # (cells, words, dimensions), or one for all cells

    def fit(self, sample: Points) -> Self:
        sample = at_least_one_point(sample)
        self.vocabularies_ = kmeans(
            sample.values,
            self._subsets(sample),
            self.spec.words,
            torch.Generator().manual_seed(self.seed),
            self.runtime.progress,
        )
        return self

    def transform(self, points: Points) -> Tensor:
        counts = self._counts(points)
        if self.spec.weighting == "cells":
            return _shares(counts).flatten(1)
        weights = torch.tensor(pyramid_weights(self.spec.levels), device=self.device)
        return _shares((counts * weights[:, None]).flatten(1))

    def typical_points(self, sample: Points) -> dict[str, Tensor]:
        """The points nearest to each cell's most used words."""
        shown = {}
        subsets = self._subsets(sample)
        for cell, rows in enumerate(subsets):
            values, vocabulary = sample.values[rows], self.vocabularies_[cell]
            words = nearest(values, vocabulary)
            distances = (values - vocabulary[words]).square().sum(1)
            used, counts = words.unique(return_counts=True)
            most_used = used[counts.argsort(descending=True, stable=True)]
            for word in most_used[: max(1, WORDS_SHOWN // len(subsets))].tolist():
                own = words == word
                name = f"Cell {cell + 1}, word" if len(subsets) > 1 else "Word"
                shown[f"{name} {word + 1}"] = rows[own][distances[own].argsort()[:POINTS_SHOWN]]
        return shown

    def _subsets(self, sample: Points) -> list[Tensor]:
        """The rows that each vocabulary is learnt from; all, for a cell that has none."""
        everywhere = torch.arange(len(sample.values), device=self.device)
        if self.spec.shared:
            return [everywhere]
        return [rows if len(rows) else everywhere for rows in members(self.spec, sample.positions)]

    def _counts(self, points: Points) -> Tensor:
        """(images, cells, words)"""
        size = self.spec.words
        shared = nearest(points.values, self.vocabularies_[0]) if self.spec.shared else None
        counts = []
        for cell, rows in enumerate(members(self.spec, points.positions)):
            if shared is None:
                words = nearest(points.values.index_select(0, rows), self.vocabularies_[cell])
            else:
                words = shared.index_select(0, rows)
            bins = words.add_(points.owners.index_select(0, rows), alpha=size)
            counts.append(bins.bincount(minlength=points.n_images * size).view(-1, size))
        return torch.stack(counts, dim=1)


def _shares(counts: Tensor) -> Tensor:
    """Sum to 1 along the last axis, with 0/0 = 0."""
    return counts / counts.sum(-1, keepdim=True).clamp(min=1e-12)
