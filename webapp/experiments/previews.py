"""What a form says before anything is queued."""

from collections.abc import Iterable, Sequence
from typing import Any

from classification.data.splits import Split
from classification.evaluation.sweeps import Proposal
from classification.experiment import Experiment
from classification.plan import downloads_of
from classification.recipe import AnyRecipe, Recipe
from classification.store import Store
from webapp.datasets.models import DatasetVersion


def split_preview(experiment: Experiment) -> dict[str, Any]:
    return {
        "split": _in_words(experiment),
        "split_name": experiment.split,
        "warnings": experiment.division.warnings,
    }


def download_preview(recipes: Iterable[AnyRecipe]) -> dict[str, Any]:
    wanted = downloads_of(recipes, Store())
    sizes = [item.megabytes for item in wanted]
    return {
        "downloads": wanted,
        "megabytes": sum(size or 0 for size in sizes),
        "size_is_partial": None in sizes,
    }


def sweep_preview(runs: Sequence[tuple[DatasetVersion, Proposal]]) -> dict[str, Any]:
    recipes = [proposal.recipe for _, proposal in runs]
    return {
        "n_runs": len(runs),
        "n_variants": len({(proposal.table, proposal.title) for _, proposal in runs}),
        "n_repeats": len({proposal.seed for _, proposal in runs}),
        "splits": list({version: proposal.split for version, proposal in runs}.items()),
        "trains_networks": any(isinstance(r, Recipe) and r.trains_network for r in recipes),
        **download_preview(recipes),
    }


def _in_words(experiment: Experiment) -> str:
    rounds = experiment.division.rounds
    train, test = len(rounds[0].train), sum(len(each.test) for each in rounds)
    match Split.parse(experiment.split):
        case Split(kind="kfold", count=folds):
            return (
                f"All {test:,} images are tested, in {folds} turns, each by a model that never "
                "saw them. The model that you keep learns from them all."
            )
        case Split(kind="loo"):
            return (
                f"Each of the {test:,} images is classified by all the others. They also choose "
                "the features, so the score flatters."
            )
    return f"The model learns from {train:,} images, and is tested on {test:,} that it never sees."
