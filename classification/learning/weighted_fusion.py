"""MF-PCNN's fusion (Lin, Ye and Chen): a sum weighted by each feature's error."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from classification.base import Fold, Fusion, Labels
from classification.blocks.learning import Svm
from classification.blocks.networks import ErrorWeighted
from classification.learning.validation import folds_of
from classification.progress import SILENT
from classification.report import Exhibit, Table

FOLDS = 3
COST = 30.0
JOINED_WEIGHTS = (1.0, 0.3, 0.1)
RULES = {"accuracy": "1 − error", "inverse": "1 / error"}


class Trial(NamedTuple):
    """How an SVM did on images that no network was trained on."""

    mistakes: int
    margin: float  # the mean score of the right class over that of the likeliest other
    images: int

    @property
    def error(self) -> float:
        """e = (mistakes + 1) / (n + 2), which is never 0 or 1."""
        return (self.mistakes + 1) / (self.images + 2)


def error_weights(errors: Tensor, rule: str) -> Tensor:
    """w ∝ 1 − e or 1 / e, summing to 1."""
    merits = 1 - errors if rule == "accuracy" else 1 / errors
    return merits / merits.sum()


def weighted_sum(features: Sequence[Tensor], weights: Tensor) -> Tensor:
    """F = Σ wᵢ yᵢ, with the shorter vectors padded with zeros."""
    total = features[0].new_zeros(len(features[0]), max(y.shape[1] for y in features))
    for y, weight in zip(features, weights, strict=True):
        total[:, : y.shape[1]] += weight * y
    return total


class ErrorWeightedSum(Fusion[ErrorWeighted]):
    weights_: Tensor  # one for each branch that is added
    joined_weight_: Tensor

    def fit(self, branches: dict[str, Tensor], labels: Labels) -> Self:
        folds = [labels.reserved] if labels.reserved else folds_of(labels, FOLDS, self.seed)
        self.errors = {
            name: self._trial(_unit_sum(features), labels, folds).error
            for name, features in self.runtime.progress.part(0, 0.5).track(branches.items())
        }
        candidates = self._candidates()

        def shortfall(candidate: tuple[str, float]) -> tuple[int, float]:
            self._adopt(*candidate)
            trial = self._trial(self.transform(branches), labels, folds)
            return trial.mistakes, -trial.margin

        self._adopt(*(min(candidates, key=shortfall) if candidates[1:] else candidates[0]))
        return self

    def transform(self, branches: dict[str, Tensor]) -> Tensor:
        added = [_unit_sum(y) for name, y in branches.items() if name not in self.spec.joined]
        joined = [self.joined_weight_ * _unit_sum(branches[name]) for name in self.spec.joined]
        return torch.cat([weighted_sum(added, self.weights_), *joined] if added else joined, dim=1)

    def exhibits(self) -> list[Exhibit]:
        weights = dict(zip(self._added, self.weights_.tolist(), strict=True))
        rows: list[list[str | int | float]] = [
            [
                name,
                round(100 * error, 1),
                round(weights.get(name, float(self.joined_weight_)), 3),
                "added" if name in weights else "appended",
            ]
            for name, error in self.errors.items()
        ]
        caption = (
            "The error of an SVM with each feature alone, on validation images. "
            f"The weights in the sum follow {RULES[self.rule]}."
        )
        columns = ["Feature", "Error, %", "Weight", "Fusion"]
        return [Table(title="Errors and weights", caption=caption, columns=columns, rows=rows)]

    @property
    def _added(self) -> list[str]:
        return [name for name in self.errors if name not in self.spec.joined]

    def _candidates(self) -> list[tuple[str, float]]:
        """The rules and joined weights that are left open and could make a difference."""
        spec, added = self.spec, len(self._added)
        rules = list(RULES) if spec.weighting == "best" else [spec.weighting]
        open_weight = spec.joined and added and spec.joined_weight is None
        joined_weights = JOINED_WEIGHTS if open_weight else [spec.joined_weight or 1.0]
        return list(product(rules if added > 1 else rules[:1], joined_weights))

    def _adopt(self, rule: str, joined_weight: float) -> None:
        errors = torch.tensor([self.errors[name] for name in self._added], device=self.device)
        self.rule = rule
        self.weights_ = error_weights(errors, rule)
        self.joined_weight_ = torch.tensor(joined_weight, device=self.device)

    def _trial(self, features: Tensor, labels: Labels, folds: Sequence[Fold]) -> Trial:
        targets = torch.cat([labels.targets[:0], *(labels.targets[fold.valid] for fold in folds)])
        if not len(targets):
            return Trial(0, 0, 0)
        spec = Svm(kernel="rbf" if (features < 0).any() else "intersection", cost=COST, gamma=1)
        svm = spec.build(replace(self.runtime, progress=SILENT), self.seed)
        [scores] = svm.validate(features, labels, folds)
        right = scores.gather(1, targets[:, None])[:, 0]
        rival = scores.scatter(1, targets[:, None], -torch.inf).amax(1)
        mistakes = int((scores.argmax(1) != targets).sum())
        return Trial(mistakes, float((right - rival).mean()), len(targets))


def _unit_sum(features: Tensor) -> Tensor:
    return functional.normalize(features, p=1)
