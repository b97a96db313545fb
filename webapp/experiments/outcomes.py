"""Records what an experiment found, where pages can read it without the cache."""

import shutil
from typing import TYPE_CHECKING

from classification.evaluation.runs import Scores
from classification.evaluation.studies import study
from classification.files import written
from webapp.experiments.models import Experiment

if TYPE_CHECKING:
    from classification.plan import Outcome


def record_outcome(experiment: Experiment, outcome: Outcome) -> None:
    if outcome.result is None:
        return
    with written(experiment.result_path) as copy:
        shutil.copyfile(outcome.result, copy)
    for name, value in Scores.of(experiment.result())._asdict().items():
        setattr(experiment, name, value)
    experiment.save(update_fields=Scores._fields)


def follow_ups(experiment: Experiment) -> list[Experiment]:
    """Create the runs of its study that were waiting for this experiment's result."""
    sweep, version = experiment.sweep, experiment.version
    if not (sweep and sweep.study and version):
        return []
    proposals = study(sweep.study).next_proposals(
        sweep.tables, experiment.proposal, experiment.result()
    )
    return Experiment.objects.bulk_create(
        Experiment.of(proposal, version, owner=experiment.owner, sweep=sweep)
        for proposal in proposals
    )
