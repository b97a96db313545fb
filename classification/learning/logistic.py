"""Multinomial logistic regression."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Self

import torch
from torch import Tensor

from classification.base import Classifier, Fold, Labels, Setting
from classification.blocks.learning import Logistic

COSTS = (1.0, 10.0, 100.0, 1000.0)  # for vectors of mean squared length 1


class LogisticRegression(Classifier[Logistic]):
    def settings(self) -> list[Setting]:
        return [{"cost": cost} for cost in ([self.spec.cost] if self.spec.cost else COSTS)]

    def validate(self, features: Tensor, labels: Labels, folds: Sequence[Fold]) -> Tensor:
        costs = [setting["cost"] for setting in self.settings()]
        scores = []
        for fold in self.runtime.progress.track(folds):
            path = self._path(features[fold.train], labels[fold.train], costs)
            scores.append(torch.stack([features[fold.valid] @ w + b for w, b in path]))
        return torch.cat(scores, dim=1)

    def fit(self, features: Tensor, labels: Labels, setting: Setting) -> Self:
        [(self.weights_, self.biases_)] = self._path(features, labels, [setting["cost"]])
        return self

    def scores(self, features: Tensor) -> Tensor:
        return features @ self.weights_ + self.biases_

    def _path(
        self, features: Tensor, labels: Labels, costs: Sequence[float]
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Weights (features, classes) and biases at each cost, each fit starting from the last."""
        from sklearn import exceptions, linear_model

        mean = features.mean(0)
        length = features.var(0, correction=0).sum().sqrt().clamp_min(1e-12)
        inputs = ((features - mean) / length).cpu().numpy()
        targets = labels.targets.cpu().numpy()
        importance = labels.weights(balanced=self.spec.balanced).cpu().numpy()
        solver = linear_model.LogisticRegression(warm_start=True, max_iter=200, tol=1e-5)
        for cost in costs:
            with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
                solver.set_params(alpha=1 / cost).fit(inputs, targets, importance)
            weights = features.new_tensor(solver.coef_.T) / length
            biases = features.new_tensor(solver.intercept_) - mean @ weights
            if len(labels.classes) == 2:  # scikit-learn gives the second class's score alone
                weights, biases = torch.cat([-weights, weights], 1), torch.cat([-biases, biases])
            yield weights, biases
