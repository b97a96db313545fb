"""Turns any classifier's scores into probabilities."""

from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from classification.base import Block, Labels
from classification.blocks import ClassifierSpec

NEWTON_STEPS = 30
LEAST_SHARPNESS = 1e-3  # scores that validate at chance go flat, but never upside down


class Calibration(Block[ClassifierSpec]):
    """softmax(a × score + b × log class size), with a and b fitted to out-of-fold scores.

    Two parameters can be fitted on a handful of images. The second takes back whatever pull
    towards the large classes the classifier has.
    """

    def fit(self, scores: Tensor, validated: Labels, class_sizes: Tensor) -> Self:
        log_sizes = class_sizes.clamp_min(1).double().log()
        log_sizes -= log_sizes.mean()
        sharpness, pull = scores.new_ones(()), scores.new_zeros(())
        if len(scores):
            centred = (scores - scores.mean(1, keepdim=True)).double()
            spread = centred.std().clamp_min(1e-9)
            terms = torch.stack([centred / spread, log_sizes.expand_as(centred)], dim=2)
            weights = validated.weights(balanced=self.spec.balanced).double()
            sharpness, pull = maximum_likelihood(terms, smoothed_targets(validated), weights)
            sharpness = sharpness / spread
        self.sharpness_, self.offsets_ = sharpness.float(), (pull * log_sizes).float()
        return self

    def log_probabilities(self, scores: Tensor) -> Tensor:
        return (scores * self.sharpness_ + self.offsets_).log_softmax(1)


def smoothed_targets(labels: Labels) -> Tensor:
    """Laplace's rule: n right answers out of n promise (n + 1)/(n + 2), not certainty."""
    truth = functional.one_hot(labels.targets, len(labels.classes)).double()
    doubt = 1 / (len(truth) + 2)
    return truth * (1 - doubt) + (1 - truth) * doubt / (truth.shape[1] - 1)


def maximum_likelihood(terms: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """The two coefficients of softmax(terms @ coefficients); `terms` is (rows, classes, 2)."""
    prior = terms.new_tensor([1e-4, 1.0])  # with little evidence, class sizes change nothing
    observed = torch.einsum("r,rc,rct->t", weights, targets, terms)

    def loss(coefficients: Tensor) -> Tensor:
        partition = (terms @ coefficients).logsumexp(1)
        return weights @ partition - observed @ coefficients + prior @ coefficients.square() / 2

    coefficients = terms.new_zeros(2)
    for _ in range(NEWTON_STEPS):
        probabilities = (terms @ coefficients).softmax(1).unsqueeze(2)
        expected = (probabilities * terms).sum(1, keepdim=True)
        deviations = ((terms - expected) * (probabilities * weights[:, None, None]).sqrt()).flatten(
            0, 1
        )
        gradient = weights @ expected[:, 0] - observed + prior * coefficients
        step = torch.linalg.solve(deviations.T @ deviations + prior.diag(), gradient)
        before = loss(coefficients)
        while step.abs().max() > 1e-4 and loss(coefficients - step) > before:
            step /= 2
        coefficients = coefficients - step
        if step.abs().max() <= 1e-4:
            break
    return (
        coefficients
        if coefficients[0] > LEAST_SHARPNESS
        else terms.new_tensor([LEAST_SHARPNESS, 0])
    )


def brier_score(probabilities: Tensor, labels: Labels, *, balanced: bool = True) -> float:
    """Squared error of the probabilities: it follows accuracy, but with far less noise."""
    errors = (probabilities - functional.one_hot(labels.targets, len(labels.classes))).square()
    return float((errors.sum(1) * labels.weights(balanced=balanced)).mean())
