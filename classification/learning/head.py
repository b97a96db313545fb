"""Everything that a model does after its features: front, classifier, calibration and context."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from classification.base import Assembly, Block, Classifier, Fold, Labels, Rescorer, Setting
from classification.learning.calibration import Calibration, brier_score
from classification.learning.familiarity import Familiarity
from classification.learning.front import Features, Front
from classification.recipe import CONTEXT, Recipe
from classification.report import Exhibit, Table
from classification.runtime import Runtime

# Features are read afresh for each fusing, so that they do not stay in memory beside its result.
Load = Callable[[], Mapping[str, Features]]


class Verdicts(NamedTuple):
    probabilities: Tensor  # (images, classes)
    without_context: Tensor  # the same, before any rescoring
    unfamiliar: Tensor  # (images,)
    similar: Tensor  # (images, a few): places in `Familiarity.rows_`


class Head(Assembly):
    def __init__(self, recipe: Recipe, runtime: Runtime, seed: int = 0) -> None:
        self.recipe = recipe
        self.front = Front(recipe.features, recipe.selection, runtime, seed)
        self.classifier: Classifier = recipe.classifier.build(runtime, seed)
        self.calibration = Calibration(recipe.classifier, runtime)
        self.context: Rescorer | None = (
            recipe.context.build(runtime, seed) if recipe.context else None
        )
        self.familiarity = Familiarity(None, runtime, seed)
        self.runtime = runtime
        self.tuning: list[Exhibit] = []
        self.n_features = 0

    def parts(self) -> dict[str, Block | Assembly]:
        return {
            "front": self.front,
            "classifier": self.classifier,
            "calibration": self.calibration,
            "familiarity": self.familiarity,
            **({"context": self.context} if self.context else {}),
        }

    def fit(
        self,
        load: Load,
        labels: Labels,
        folds: Sequence[Fold],
        fold_fronts: Sequence[Front],
    ) -> Tensor:
        """Fit all that follows `front`, and give probabilities for the folds' validation rows.

        `fold_fronts` holds a front for each fold if the front reads labels, and is empty if not.
        """
        trials = self._validate(load, labels, folds, fold_fronts)
        fused = self.front.fuse(load())
        features = self.front.select(fused)
        self.n_features = features.shape[1]
        rows = torch.cat([labels.targets[:0], *(fold.valid for fold in folds)])
        setting, scores = self._tune(trials, labels, rows)
        self.classifier.fit(features, labels, setting)
        self.calibration.fit(scores, labels[rows], labels.counts())
        scores = self.calibration.log_probabilities(scores)
        if self.context:
            objects, names = load()[CONTEXT]
            scores = self.context.fit(objects, labels, names, folds, scores)
        self.familiarity.fit(self._appearance(fused, features), labels)
        return scores.softmax(1)

    def judge(self, branches: Mapping[str, Features]) -> Verdicts:
        fused = self.front.fuse(branches)
        features = self.front.select(fused)
        plain = corrected = self.calibration.log_probabilities(self.classifier.scores(features))
        if self.context:
            corrected = self.context.rescore(plain, branches[CONTEXT].values)
        recalled = self.familiarity.recall(self._appearance(fused, features))
        return Verdicts(corrected.softmax(1), plain.exp(), *recalled)

    def exhibits(self) -> list[Exhibit]:
        return [*self.tuning, *(self.context.exhibits() if self.context else [])]

    def _appearance(self, fused: Tensor, selected: Tensor) -> Tensor:
        """A projection hides all that does not tell the classes apart, strangeness included."""
        return fused if self.recipe.selection and self.recipe.selection.projects else selected

    def _validate(
        self,
        load: Load,
        labels: Labels,
        folds: Sequence[Fold],
        fold_fronts: Sequence[Front],
    ) -> Tensor:
        """(settings, validation rows, classes)"""
        shape = len(self.classifier.settings()), 0, len(labels.classes)
        scores = [torch.zeros(shape, device=labels.targets.device)]
        trials = [(front, [fold]) for front, fold in zip(fold_fronts, folds, strict=False)]
        trials = trials or ([(self.front, list(folds))] if folds else [])
        for number, (front, own_folds) in enumerate(trials):
            share = 0.9 / len(trials)
            progress = self.runtime.progress.part(number * share, (number + 1) * share)
            runtime = replace(self.runtime, progress=progress)
            classifier = self.recipe.classifier.build(runtime, self.classifier.seed)
            scores.append(classifier.validate(front.select(front.fuse(load())), labels, own_folds))
        return torch.cat(scores, dim=1)

    def _tune(self, trials: Tensor, labels: Labels, rows: Tensor) -> tuple[Setting, Tensor]:
        """The setting whose calibrated probabilities validate best, and its scores."""
        settings, validated = self.classifier.settings(), labels[rows]
        if len(settings) == 1 or not len(rows):
            return settings[0], trials[0]
        errors = []
        for scores in trials:
            self.calibration.fit(scores, validated, labels.counts())
            probabilities = self.calibration.log_probabilities(scores).exp()
            errors.append(
                brier_score(probabilities, validated, balanced=self.recipe.classifier.balanced)
            )
        best = errors.index(min(errors))
        self.tuning = [
            Table(
                title="Classifier settings",
                caption=f"The best of {len(settings)} on {len(rows):,} validation images.",
                columns=list(settings[best]),
                rows=[list(settings[best].values())],
            )
        ]
        return settings[best], trials[best]
