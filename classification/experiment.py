"""An experiment: some labelled images, a split, a recipe and a seed."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from classification.data.sample import Sample
from classification.data.splits import Division, Round, choose_split, divide, group_numbers
from classification.errors import InputError
from classification.recipe import AnyRecipe, Recipe
from classification.training_set import TrainingSet

EVERYTHING = "all"  # the split that trains on every image and tests none
MOST_SEED = 2**31 - 1
LOO_WARNING = (
    "This figure is optimistic: leave-one-out fits and selects on the same images that it scores, "
    "and ignores groups."
)


class Trial(NamedTuple):
    """One fit, and the images that test it."""

    training: TrainingSet
    test: list[Sample]  # with their groups as splits see them


class Experiment:
    """Raises `InputError` on construction if the data, the split and the recipe do not fit.

    A download that failed is not tried again under the same `run_id`.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        recipe: AnyRecipe,
        split: str | None = None,
        seed: int = 0,
        *,
        run_id: str = "",
    ) -> None:
        if not 0 <= seed <= MOST_SEED:
            raise InputError(f"the seed must be from 0 to {MOST_SEED}, not {seed}")
        self.samples, self.recipe, self.seed, self.run_id = list(samples), recipe, seed, run_id
        if split == EVERYTHING:
            if len({sample.label for sample in samples}) < 2:
                raise InputError("training needs images of at least two classes")
            self.split, self.division = split, Division([Round(list(range(len(samples))), [])], [])
        else:
            chosen = choose_split(split, self.samples)
            self.split, self.division = str(chosen), divide(self.samples, chosen, seed)
        check_recipe(recipe, self.split)
        if self.leaves_one_out:
            self.division.warnings.insert(0, LOO_WARNING)

    @property
    def leaves_one_out(self) -> bool:
        return self.split == "loo"

    @cached_property
    def trials(self) -> list[Trial]:
        """The first is the fit that is kept. After k folds, that is a further one on all images."""
        groups = group_numbers(self.samples).tolist()
        rounds = [(part.train, part.test) for part in self.division.rounds]
        if len(rounds) > 1:
            rounds.insert(0, (list(range(len(self.samples))), []))
        return [
            Trial(
                TrainingSet.of(
                    [self.samples[r] for r in train], [groups[r] for r in train], self.seed
                ),
                sorted(
                    (self.samples[row]._replace(group=str(groups[row])) for row in test),
                    key=lambda sample: (sample.key, sample.label),
                ),
            )
            for train, test in rounds
        ]


def check_recipe(recipe: AnyRecipe, split: str) -> None:
    if split == "loo" and not _can_leave_one_out(recipe):
        raise InputError(
            "the loo split needs a recipe with the knn classifier and no network or context, "
            "such as texture; use kfold:5 for this one"
        )


def _can_leave_one_out(recipe: AnyRecipe) -> bool:
    return (
        isinstance(recipe, Recipe)
        and recipe.classifier.kind == "knn"
        and not (recipe.trains_network or recipe.context)
    )
