"""Sequential forward selection."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, Self

import torch
from torch import Tensor

from classification.base import Classifier, Labels, Transformer
from classification.blocks.selection import Forward
from classification.learning.leave_one_out import LeaveOneOut
from classification.learning.validation import even_sample, folds_of, vouched
from classification.progress import SILENT, Progress
from classification.report import Curves, Exhibit, Table

DRIVER_FOLDS = 3


class Judge(Protocol):
    """Validates the features chosen so far together with any one other."""

    truth: Labels  # of the rows that it answers for
    batch_size: int  # candidates to judge between two reports of progress

    def answers(self, candidates: Tensor) -> Tensor:
        """Each row's class if that candidate were added: (candidates, rows)."""

    def add(self, column: int) -> None: ...


class CrossValidation:
    """Judges by any classifier's answers over inner folds."""

    batch_size = 1

    def __init__(self, classifier: Classifier, features: Tensor, labels: Labels, seed: int) -> None:
        self.classifier, self.features, self.labels = classifier, features, labels
        self.folds = folds_of(labels, DRIVER_FOLDS, seed)
        self.truth = labels[torch.cat([fold.valid for fold in self.folds])]
        self.chosen: list[int] = []

    def add(self, column: int) -> None:
        self.chosen.append(column)

    def answers(self, candidates: Tensor) -> Tensor:
        trials = (self.features[:, [*self.chosen, column]] for column in candidates.tolist())
        scores = (self.classifier.validate(trial, self.labels, self.folds) for trial in trials)
        return torch.stack([only.argmax(1) for (only,) in scores])


class ForwardSelection(Transformer[Forward]):
    columns_: Tensor  # in the order of their selection

    def fit(self, features: Tensor, labels: Labels, names: Sequence[str]) -> Self:
        rows = even_sample(labels, self.spec.max_images, self.seed)
        features, labels = features[rows], labels[rows]
        self.names = names
        self.accuracies: dict[int, float] = {}  # after adding each column
        if vouched(labels).any():
            self._search(self._judge(features, labels), features.shape[1])
        else:
            self.runtime.progress.log("Too few images to compare features, so all are kept.")
        columns = list(self.accuracies or range(features.shape[1]))
        self.columns_ = torch.tensor(columns, device=self.device)
        return self

    def transform(self, features: Tensor) -> Tensor:
        return features[:, self.columns_]

    def used_columns(self) -> list[int]:
        return sorted(self.columns_.tolist())

    def exhibits(self) -> list[Exhibit]:
        if not self.accuracies:
            return []
        steps = [
            (step, self.names[column], round(100 * accuracy, 2))
            for step, (column, accuracy) in enumerate(self.accuracies.items(), start=1)
        ]
        measure = "Balanced accuracy, %"
        return [
            Table(
                title="Selected features",
                caption=f"{len(steps)} of {len(self.names)}, in the order of their selection.",
                columns=["Step", "Feature", measure],
                rows=[list(step) for step in steps],
            ),
            Curves(
                title="Accuracy as features are added",
                caption="Measured on the images that chose the features, so it flatters.",
                x_title="Features",
                y_title=measure,
                x=[step for step, _, _ in steps],
                lines={"Validation": [percent for _, _, percent in steps]},
            ),
        ]

    def _judge(self, features: Tensor, labels: Labels) -> Judge:
        if self.spec.classifier is None:
            return LeaveOneOut(features, labels, self.spec.voters)
        classifier = self.spec.classifier.build(replace(self.runtime, progress=SILENT), self.seed)
        return CrossValidation(classifier, features, labels, self.seed)

    def _search(self, judge: Judge, width: int) -> None:
        progress, remaining = self.runtime.progress, torch.arange(width, device=self.device)
        steps = min(width, self.spec.max_features)
        for step in range(steps):
            accuracies = judged(judge, remaining, progress.part(step / steps, (step + 1) / steps))
            column, accuracy = int(remaining[accuracies.argmax()]), float(accuracies.max())
            if accuracy <= max(self.accuracies.values(), default=-1):
                break
            self.accuracies[column] = accuracy
            progress.log(f"Selected {self.names[column]}: {accuracy:.1%}")
            judge.add(column)
            remaining = remaining[remaining != column]
        progress.update(1)


def judged(judge: Judge, candidates: Tensor, progress: Progress) -> Tensor:
    """The balanced accuracy that each candidate would give."""
    truth = judge.truth
    weights = 1 / truth.counts()[truth.targets].double()
    batches = progress.track(candidates.split(judge.batch_size))
    hits = [(judge.answers(batch) == truth.targets).double() @ weights for batch in batches]
    return (torch.cat(hits) / weights.sum()).round(decimals=10)  # so that equal scores tie
