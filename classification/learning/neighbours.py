"""k nearest neighbours."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

from classification.base import Classifier, Fold, Labels, Setting
from classification.blocks.learning import Knn
from classification.learning.kernels import squared_distances

ROWS_AT_ONCE = 1024
TINY, HUGE = 1e-12, 1e12  # squared distances are kept between these, so that logarithms are finite


class NearestNeighbours(Classifier[Knn]):
    def settings(self) -> list[Setting]:
        counts = [self.spec.neighbours] if self.spec.neighbours else [1, 3, 7, 15]
        return [{"neighbours": count} for count in counts]

    def validate(self, features: Tensor, labels: Labels, folds: Sequence[Fold]) -> Tensor:
        """No row is its own neighbour, so a fold of all rows against all is leave-one-out."""
        settings, scores = self.settings(), []
        for fold in folds:
            self.fit(features[fold.train], labels[fold.train], settings[0])
            for rows in fold.valid.split(ROWS_AT_ONCE):
                distances = squared_distances(features[rows], self.references_)
                distances.masked_fill_(rows[:, None] == fold.train, HUGE)
                votes = [self._votes(distances, int(s["neighbours"])) for s in settings]
                scores.append(torch.stack(votes))
        return torch.cat(scores, dim=1)

    def fit(self, features: Tensor, labels: Labels, setting: Setting) -> Self:
        self.references_, self.targets_, self.class_sizes_ = (
            features,
            labels.targets,
            labels.counts(),
        )
        self.neighbours_ = torch.tensor(int(setting["neighbours"]))
        return self

    def scores(self, features: Tensor) -> Tensor:
        return self._votes(squared_distances(features, self.references_), int(self.neighbours_))

    def _votes(self, distances: Tensor, count: int) -> Tensor:
        """Each class's log votes. One with no voter gets its nearest image's, which is less."""
        distances = distances.clamp(TINY, HUGE)
        shape = (len(distances), len(self.class_sizes_))
        nearest = distances.topk(min(count, distances.shape[1]), largest=False)
        votes = distances.new_zeros(shape).scatter_add_(
            1, self.targets_[nearest.indices], 1 / nearest.values
        )
        closest = distances.new_full(shape, HUGE).scatter_reduce_(
            1, self.targets_.expand_as(distances), distances, "amin"
        )
        scores = votes.maximum(1 / closest).log()
        # A copy of a training image would otherwise outweigh every other row in calibration.
        return (scores - scores.amax(1, keepdim=True)).clamp_min(-10)
