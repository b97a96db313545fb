"""Remembers the training images, to find a new image's nearest or say that none is near."""

from typing import Self

import torch
from torch import Tensor

from classification.base import Block, Labels
from classification.learning.kernels import squared_distances

MOST_IMAGES = 8000
MOST_DIMENSIONS = 1024
FAMILIAR_SHARE = 0.975  # of new images like the training ones
SIMILAR = 6
ROWS_AT_ONCE = 1024


class Familiarity(Block[None]):
    def fit(self, features: Tensor, labels: Labels) -> Self:
        generator = torch.Generator().manual_seed(self.seed)
        self.mean_ = features.mean(0)
        self.length_ = features.var(0, correction=0).sum().sqrt().clamp_min(1e-12)
        self.signs_ = (
            torch.randint(2, self.mean_.shape, generator=generator).mul(2).sub(1).to(features)
        )
        # The smallest classes first, so that none is forgotten when there are too many images.
        priority = torch.rand(len(features), generator=generator).to(features) / labels.weights()
        self.rows_ = priority.argsort()[:MOST_IMAGES].sort().values
        sketches = [self._sketch(features[rows]) for rows in self.rows_.split(ROWS_AT_ONCE)]
        self.references_ = torch.cat(sketches).half()

        # A network has learnt the rows that it saw by heart, so only the others tell.
        probes = labels.reserved.valid if labels.reserved else self.rows_
        nearest = []
        for rows in probes.split(ROWS_AT_ONCE):
            own_group = labels.groups[rows, None] == labels.groups[self.rows_]
            nearest.append(self._distances(features[rows]).masked_fill_(own_group, 1e30).amin(1))
        self.limit_ = torch.cat(nearest).quantile(FAMILIAR_SHARE, interpolation="higher")
        return self

    def recall(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Whether each row is unfamiliar, and the places in `rows_` of its nearest images."""
        nearest = self._distances(features).topk(min(SIMILAR, len(self.rows_)), largest=False)
        return nearest.values[:, 0] > self.limit_, nearest.indices

    def _distances(self, features: Tensor) -> Tensor:
        return squared_distances(self._sketch(features), self.references_.float())

    def _sketch(self, features: Tensor) -> Tensor:
        """Folding a long vector onto itself with random signs keeps distances, near enough."""
        signed = (features - self.mean_).mul_(self.signs_ / self.length_)
        if signed.shape[1] <= MOST_DIMENSIONS:
            return signed
        padded = torch.nn.functional.pad(signed, (0, -signed.shape[1] % MOST_DIMENSIONS))
        return padded.unflatten(1, (-1, MOST_DIMENSIONS)).sum(1)
