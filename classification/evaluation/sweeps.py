"""Several recipes, values and seeds, unfolded into the runs that they make."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from classification.blocks import Spec
from classification.data.sample import Sample
from classification.errors import InputError
from classification.evaluation.runs import describe
from classification.experiment import EVERYTHING, Experiment, check_recipe
from classification.recipe import AnyRecipe, Recipe
from classification.recipe_files import UnknownSettingError, parse_setting, with_settings

MOST_RUNS = 2000
LISTED_VALUE = re.compile(r"""(?:\[[^\]]*\]|\{[^}]*\}|"[^"]*"|'[^']*'|[^,])+""")

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Proposal:
    """A run that is asked for, on data that is yet to be named."""

    method: str
    recipe: AnyRecipe
    settings: dict[str, Any] = field(default_factory=dict)
    split: str | None = None
    seed: int = 0
    classes: tuple[str, ...] = ()  # empty means all
    table: str = ""  # of a study

    @property
    def title(self) -> str:
        return describe(self.method, self.settings)

    def data_title(self, name: str) -> str:
        return f"{name}, {len(self.classes)} classes" if self.classes else name

    def on(self, samples: Sequence[Sample], run_id: str = "") -> Experiment:
        wanted = set(self.classes)
        kept = [sample for sample in samples if not wanted or sample.label in wanted]
        if absent := wanted - {sample.label for sample in kept}:
            raise InputError(f"the data has no class called {min(absent)!r}")
        return Experiment(kept, self.recipe, self.split, self.seed, run_id=run_id)


def parse_grid(lines: Iterable[str]) -> dict[str, list[Any]]:
    """Each line is `KEY=A,B,...`. A value is TOML or plain text, so a list goes in brackets."""
    grid: dict[str, list[Any]] = {}
    for line in filter(str.strip, lines):
        key, _, listed = (part.strip() for part in line.partition("="))
        texts = [text for text in LISTED_VALUE.findall(listed) if text.strip()]
        if not key or not texts:
            raise InputError(f"write a parameter's values as KEY = A, B, C, not {line.strip()!r}")
        grid.setdefault(key, []).extend(parse_setting(f"{key}={text}")[1] for text in texts)
    return grid


def expand(
    recipes: Mapping[str, AnyRecipe], grid: Grid, *, fixed: Mapping[str, Any] | None = None
) -> list[Proposal]:
    """Every combination of the values, once, for each recipe that has those parameters.

    `fixed` settings are applied first in the same way, but get no column in tables.
    """
    if fixed:
        changed = expand(recipes, {key: [value] for key, value in fixed.items()})
        recipes = {proposal.method: proposal.recipe for proposal in changed}
    check_size(len(recipes) * math.prod(map(len, grid.values())))
    proposals: dict[tuple[str, str], Proposal] = {}
    lacking: dict[str, InputError] = {}
    used: set[str] = set()
    for (method, recipe), values in product(recipes.items(), product(*grid.values())):
        proposal = _varied(method, recipe, dict(zip(grid, values, strict=True)), lacking)
        proposals.setdefault((method, proposal.recipe.model_dump_json()), proposal)
        used.update(proposal.settings)
    for key, error in lacking.items():
        if key not in used:
            raise error
    return list(proposals.values())


def repeated(
    proposals: Sequence[Proposal], repeats: int, seed: int, **fields: Any
) -> list[Proposal]:
    """The proposals with consecutive seeds, all of one seed first so that a table fills evenly."""
    check_size(len(proposals) * repeats)
    seeds = range(seed, seed + repeats)
    return [replace(proposal, seed=seed, **fields) for seed in seeds for proposal in proposals]


def prepared(proposals: Sequence[Proposal], samples: Sequence[Sample]) -> list[Proposal]:
    """The proposals with their splits settled. Raises `InputError` if any does not fit the data."""
    splits: dict[tuple[str | None, tuple[str, ...]], str] = {}
    settled = []
    for proposal in proposals:
        asked = proposal.split, proposal.classes
        if asked not in splits:
            splits[asked] = proposal.on(samples).split
        if splits[asked] == EVERYTHING:
            raise InputError("an experiment needs test images; afterwards, refit it on all of them")
        check_recipe(proposal.recipe, splits[asked])
        settled.append(replace(proposal, split=splits[asked]))
    return settled


def check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(f"that makes {runs:,} runs, and a sweep may have {MOST_RUNS:,}")


def parameters(recipe: AnyRecipe) -> dict[str, Any]:
    """What a sweep can vary, by keys that `with_settings` understands, with the present values."""
    if not isinstance(recipe, Recipe):
        return recipe.model_dump()
    branches = recipe.features.branches
    blocks: dict[str, Spec | None] = {}
    for name, branch in branches.items():
        prefix = f"{name}." if len(branches) > 1 else ""
        blocks |= {f"{prefix}descriptor": branch.descriptor, f"{prefix}encoder": branch.encoder}
    blocks["fusion"] = recipe.features.fusion if len(branches) > 1 else None
    blocks |= {stage: getattr(recipe, stage) for stage in ("selection", "classifier", "context")}
    return {
        f"{place}.{name}": value
        for place, block in blocks.items()
        if block
        for name, value in block.model_dump(mode="json").items()
    }


def _varied(
    method: str, recipe: AnyRecipe, settings: dict[str, Any], lacking: dict[str, InputError]
) -> Proposal:
    """Apply the settings that the recipe has, and note those that it lacks."""
    try:
        return Proposal(method, with_settings(recipe, settings), settings)
    except UnknownSettingError as error:
        lacking[error.key] = error
        others = {key: value for key, value in settings.items() if key != error.key}
        return _varied(method, recipe, others, lacking)
    except InputError as error:
        raise InputError(f"{describe(method, settings)}: {error}") from error
