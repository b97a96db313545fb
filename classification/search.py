"""The `auto` recipe: from the validation scores so far to the next recipe to try.

Test images play no part. Like every plan, a search is worked out anew from the store each time.
A candidate's forecast cost falls as fast as its work is spent, so a decision stays made.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from classification.blocks.learning import TunedWeights
from classification.blocks.pretrained import Backbone
from classification.experiment import Experiment
from classification.files import fingerprint
from classification.planner import Planner, Trained, fetch_step
from classification.presets import preset
from classification.recipe import Branch, FeatureConfig, Recipe
from classification.results import Candidate
from classification.steps import Tap
from classification.training_set import TrainingSet
from classification.weights import installed

SAMPLE = 300  # images on which a costly candidate is tried first
SAMPLE_PER_CLASS = 4
HOPELESS = 0.02  # this far behind on the sample, and a standard error more
NOTHING_TO_GAIN = 0.998
POOR = 0.9  # frozen features under this score leave room for a trained network
FUSED_AT_MOST = 3


@dataclass(frozen=True)
class Allowance:
    budget: float | None  # seconds of work
    spent: float
    stopped: bool


@dataclass(frozen=True)
class Contender:
    name: str
    recipe: Recipe
    cost: float  # of an image, relative to `quick`, until it has been measured
    only_below: float = NOTHING_TO_GAIN  # it is tried while the best score is under this


@dataclass(frozen=True)
class Entry:
    name: str
    recipe: Recipe
    model: Trained

    @property
    def score(self) -> float:
        return self.model.manifest["validation"]["balanced_accuracy"] or 0.0

    @property
    def merit(self) -> tuple[float, float]:
        return self.score, -(self.model.manifest["validation"]["brier"] or 0.0)


@cache
def contenders() -> list[Contender]:
    """In the order of their promise for the time they take."""

    def named(name: str) -> Recipe:
        recipe = preset(name).recipe
        assert isinstance(recipe, Recipe)
        return recipe

    def frozen(name: str, model: str) -> Recipe:
        return Recipe(
            features=FeatureConfig(branches={name: Branch(descriptor=Backbone(model=model))})
        )

    return [
        Contender("quick", named("quick"), 1),
        Contender("texture-plus", named("texture-plus"), 1),
        Contender("siglip2", frozen("siglip2", "google/siglip2-base-patch16-224"), 2.5),
        Contender("fine-tune", named("fine-tune"), 6, only_below=POOR),
        Contender(
            "dinov2-base", frozen("dinov2-base", "timm/vit_base_patch14_dinov2.lvd142m"), 3.2
        ),
    ]


class UnfinishedError(Exception):
    """The search has to wait for steps."""


class Searcher:
    """The search for one training set. Each fold of an experiment has its own."""

    def __init__(
        self, planner: Planner, experiment: Experiment, training: TrainingSet, allowance: Allowance
    ) -> None:
        self.planner, self.experiment, self.allowance = planner, experiment, allowance
        self.training = training
        self.sample = training.subset(SAMPLE, least=SAMPLE_PER_CLASS)
        self.entries: list[Entry] = []
        self.candidates: list[Candidate] = []
        self.warnings: list[str] = []

    def winner(self) -> Trained | None:
        try:
            for contender in contenders():
                self._consider(contender)
                self._fuse_the_best()
        except UnfinishedError:
            return None
        for candidate in self.candidates:
            candidate.chosen = candidate.name == self._leader.name
        return self._leader.model

    @property
    def _leader(self) -> Entry:
        return max(self.entries, key=lambda entry: entry.merit)

    def _consider(self, contender: Contender) -> None:
        name, recipe = contender.name, contender.recipe
        if self.entries and self._leader.score >= contender.only_below:
            return self._pass_over(name, "nothing was left to gain from it")
        if reason := self._beyond_means(recipe, contender.cost):
            return self._pass_over(name, reason)
        if failure := self._download_failure(name, recipe):
            self.warnings.append(f"{name} was left out: {failure}.")
            return self._pass_over(name, "its weights could not be downloaded")
        if not self.entries:
            self._shrink_to_budget(name, recipe)
        elif self._hopeless(name, recipe):
            return self._pass_over(name, "it was far behind on a sample", dropped=True)
        return self._enter(name, recipe)

    def _fuse_the_best(self) -> None:
        """Once their features are stored, joining candidates costs only a classifier."""
        singles = {contender.name for contender in contenders()}
        frozen = [e for e in self.entries if e.name in singles and not e.recipe.trains_network]
        ranked = sorted(frozen, key=lambda entry: entry.merit, reverse=True)
        for count in range(2, min(len(ranked), FUSED_AT_MOST) + 1):
            members = [entry for entry in frozen if entry in ranked[:count]]
            name = " + ".join(member.name for member in members)
            tried = any(candidate.name == name for candidate in self.candidates)
            if tried or self._leader.score >= NOTHING_TO_GAIN:
                continue
            recipe = fusion([member.recipe for member in members])
            if reason := self._beyond_means(recipe, 0):
                self._pass_over(name, reason)
            else:
                self._enter(name, recipe)

    def _enter(self, name: str, recipe: Recipe) -> None:
        entry = self._fit(name, recipe, self.training)
        self.entries.append(entry)
        self.candidates.append(Candidate(name=name, state="validated", score=entry.score))

    def _fit(self, name: str, recipe: Recipe, training: TrainingSet) -> Entry:
        model = self.planner.model(recipe, training, name=name)
        if model is None:
            self.candidates.append(Candidate(name=name, state="running"))
            raise UnfinishedError
        return Entry(name, recipe, model)

    def _pass_over(self, name: str, reason: str, *, dropped: bool = False) -> None:
        state = "dropped" if dropped else "skipped"
        self.candidates.append(Candidate(name=name, state=state, reason=reason))

    def _download_failure(self, name: str, recipe: Recipe) -> str:
        for source in (d.pretrained for d in recipe.descriptors if d.pretrained):
            if not installed(source, self.planner.store):
                key = fingerprint(source.model, self.experiment.run_id)
                attempt = self.planner.finished(fetch_step(source, key, optional=True))
                if attempt is None:
                    self.candidates.append(Candidate(name=name, state="running"))
                    raise UnfinishedError
                return attempt["failure"]
        return ""

    def _hopeless(self, name: str, recipe: Recipe) -> bool:
        """Whether, on a sample, it trails the leader both alone and fused with it."""
        leader = self._leader
        small = 2 * len(self.sample.samples) > len(self.training.samples)
        if small or recipe.trains_network or leader.recipe.trains_network:
            return False
        standard = self._fit(name, leader.recipe, self.sample).score
        alone = self._fit(name, recipe, self.sample).score
        error = math.sqrt(standard * (1 - standard) / len(self.sample.samples))
        if alone >= standard - HOPELESS - error:
            return False
        return self._fit(name, fusion([leader.recipe, recipe]), self.sample).score <= standard

    def _shrink_to_budget(self, name: str, recipe: Recipe) -> None:
        """If the first candidate alone would overrun the budget, train on fewer images."""
        budget, count = self.allowance.budget, len(self.training.samples)
        if budget is None or len(self.experiment.trials) > 1 or count <= 2 * SAMPLE:
            return
        taps = self._taps(recipe)
        lacking = (self.planner.missing(tap, self.training.samples) for tap in taps)
        if len(taps) == len(recipe.inputs) and not any(lacking):
            return
        trial = self._fit(name, recipe, self.sample).model
        seconds = self.planner.seconds_per_image(trial.taps.values(), self.sample.samples)
        affordable = 0.9 * budget / seconds - len(self.experiment.trials[0].test)
        if affordable < count:
            size = max(SAMPLE, int(affordable))
            self.training = self.training.subset(size, least=SAMPLE_PER_CLASS)
            self.warnings.append(
                f"The time budget allowed training on {len(self.training.samples):,} of "
                f"{count:,} images; raise it to use them all."
            )

    def _beyond_means(self, recipe: Recipe, relative_cost: float) -> str:
        """Why there is no time for the recipe. There always is for the first, or a finished one."""
        budget, spent = self.allowance.budget, self.allowance.spent
        if not self.entries or (budget is None and not self.allowance.stopped):
            return ""
        if Planner(self.planner.store).model(recipe, self.training):
            return ""
        if budget is None or self.allowance.stopped:
            return "the search was stopped"
        if spent + self._forecast(recipe, relative_cost) > budget:
            return "it did not fit in the time budget"
        return ""

    def _forecast(self, recipe: Recipe, relative_cost: float) -> float:
        """Seconds still needed to validate the recipe, and to test it and the leader."""
        first, trials = self.entries[0].model, self.experiment.trials
        unit = self.planner.seconds_per_image(first.taps.values(), self.sample.samples)
        guess = relative_cost * unit / len(recipe.inputs)  # for an image and a branch
        needed = [*self.training.samples, *(s for trial in trials for s in trial.test)]
        known = self._taps(recipe)
        seconds = 2 * first.fit_seconds * len(trials)
        if not recipe.trains_network:
            seconds += (len(recipe.inputs) - len(known)) * guess * len({s.key for s in needed})
        elif not known:
            seconds += guess * len(self.training.samples) * len(trials)
        for tap in {t.pass_key: t for t in (*known, *self._leader.model.taps.values())}.values():
            each = self.planner.seconds_per_image([tap], needed) or min(guess, 4 * unit)
            seconds += each * len(self.planner.missing(tap, needed))
        return seconds

    def _taps(self, recipe: Recipe) -> list[Tap]:
        """Those that are known already. A planner of its own keeps this from asking for steps."""
        return list(Planner(self.planner.store).taps(recipe, self.training).values())


def fusion(recipes: Sequence[Recipe]) -> Recipe:
    branches = {name: b for recipe in recipes for name, b in recipe.features.branches.items()}
    return Recipe(features=FeatureConfig(branches=branches, fusion=TunedWeights()))
