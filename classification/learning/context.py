"""Correcting a classifier by the objects in the image (Zhang and Yin)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from classification.base import Fold, Labels, Rescorer
from classification.blocks.context import Cooccurrence
from classification.report import Exhibit, Table

WEIGHTS = (0, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 1.4, 2, 3, 5, 8)
LOG_FLOOR = math.log(1e-4)  # so that the objects can overrule even a classifier that is certain
SHOWN_OBJECTS = 40


def cooccurrences(present: Tensor, labels: Labels) -> Tensor:
    """n(o, s): the images of each class that hold each object, (objects, classes)."""
    return present.T.float() @ functional.one_hot(labels.targets, len(labels.classes)).float()


def class_given_object(counts: Tensor, prior: Tensor, smoothing: float) -> Tensor:
    """P(s | o), smoothed towards P(s), so that an object never seen says nothing."""
    smoothed = counts + smoothing * len(prior) * prior
    return smoothed / smoothed.sum(1, keepdim=True)


def rescored(log_probabilities: Tensor, evidence: Tensor, weight: float) -> Tensor:
    """log P₁(s) + λ × evidence(s)"""
    if weight == 0:
        return log_probabilities
    return log_probabilities.clamp(min=LOG_FLOOR) + weight * evidence


class ObjectContext(Rescorer[Cooccurrence]):
    votes_: Tensor  # (events, classes)
    weight_: Tensor

    def fit(
        self,
        context: Tensor,
        labels: Labels,
        names: Sequence[str],
        folds: Sequence[Fold],
        log_probabilities: Tensor,
    ) -> Tensor:
        evidence = log_probabilities[:0]
        targets = labels.targets[:0]
        for train, valid in folds:
            votes = self._votes(context[train], labels[train])
            evidence = torch.cat([evidence, self._evidence(context[valid], votes)])
            targets = torch.cat([targets, labels.targets[valid]])
        weight = self.spec.weight
        if weight is None:
            weight = _likeliest_weight(log_probabilities, evidence, targets)
        self.votes_ = self._votes(context, labels)
        self.weight_ = torch.tensor(weight, dtype=torch.float32, device=self.device)

        scores = rescored(log_probabilities, evidence, weight)
        counts = cooccurrences(context > self.spec.threshold, labels)
        self.tables = [_cooccurrence_table(counts, names, labels.classes)]
        if folds:
            self.tables.append(_gain_table(log_probabilities, scores, targets, weight))
        return scores

    def rescore(self, log_probabilities: Tensor, context: Tensor) -> Tensor:
        evidence = self._evidence(context, self.votes_)
        return rescored(log_probabilities, evidence, float(self.weight_))

    def exhibits(self) -> list[Exhibit]:
        return [*self.tables]

    def _votes(self, confidences: Tensor, labels: Labels) -> Tensor:
        """What each event says for each class."""
        sizes = labels.counts().clamp(min=1)
        prior = sizes / sizes.sum()
        counts = cooccurrences(self._events(confidences > self.spec.threshold), labels)
        posterior = class_given_object(counts, prior, self.spec.smoothing)
        return posterior if self.spec.evidence == "sum" else (posterior / prior).log()

    def _evidence(self, confidences: Tensor, votes: Tensor) -> Tensor:
        present = confidences > self.spec.threshold
        beliefs = present if self.spec.evidence == "sum" else present * confidences
        return self._events(beliefs) @ votes

    def _events(self, beliefs: Tensor) -> Tensor:
        """How surely each object is there and, if absences count, how surely it is not."""
        beliefs = beliefs.float()
        if self.spec.absence and self.spec.evidence == "log-ratio":
            return torch.cat([beliefs, 1 - beliefs], dim=1)
        return beliefs


def _likeliest_weight(log_probabilities: Tensor, evidence: Tensor, targets: Tensor) -> float:
    """Likelihood tells weights apart on a few dozen images, where accuracy would tie."""

    def loss(weight: float) -> float:
        scores = rescored(log_probabilities, evidence, weight)
        truth = scores.log_softmax(1).gather(1, targets[:, None])
        return -float(truth.clamp(min=LOG_FLOOR).sum())

    return min(WEIGHTS, key=loss)


def _cooccurrence_table(counts: Tensor, names: Sequence[str], classes: Sequence[str]) -> Table:
    commonest = counts.sum(1).argsort(descending=True, stable=True)[:SHOWN_OBJECTS].tolist()
    return Table(
        title="Objects in each class",
        caption="In how many training images of each class the commonest objects were detected.",
        columns=["Object", *classes],
        rows=[[names[o], *counts[o].int().tolist()] for o in commonest if counts[o].any()],
    )


def _gain_table(before: Tensor, after: Tensor, targets: Tensor, weight: float) -> Table:
    def percent(scores: Tensor) -> float:
        return round(100 * float((scores.argmax(1) == targets).float().mean()), 1)

    return Table(
        title="What the objects add",
        caption=f"The same fitted classifier on {len(targets)} validation images.",
        columns=["Answer", "Weight λ", "Accuracy, %"],
        rows=[["Without context", 0, percent(before)], ["With context", weight, percent(after)]],
    )
