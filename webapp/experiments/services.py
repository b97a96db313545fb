"""Submitting experiments, for the pages, the API and the admin alike. Mistakes raise InputError."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import Q
from django.utils.text import Truncator

from classification.errors import InputError
from classification.evaluation.studies import Setup, Study
from classification.evaluation.sweeps import Proposal, check_size, prepared
from classification.experiment import EVERYTHING
from classification.recipe import AnyRecipe
from webapp.accounts.models import User
from webapp.datasets import editing
from webapp.datasets.models import Dataset, DatasetVersion
from webapp.experiments import scheduling
from webapp.experiments.models import Experiment, Sweep
from webapp.jobs.models import ACTIVE, State


def submit(
    *,
    owner: User,
    version: DatasetVersion,
    recipe: AnyRecipe,
    method: str,
    name: str = "",
    split: str | None = None,
    seed: int = 0,
    classes: Sequence[str] = (),
) -> Experiment:
    proposal = Proposal(method, recipe, split=split, seed=seed, classes=tuple(sorted(classes)))
    return submit_proposal(proposal, version, owner, name)


def submit_proposal(
    proposal: Proposal, version: DatasetVersion, owner: User, name: str = ""
) -> Experiment:
    (proposal,) = prepared([proposal], version.samples())
    experiment = Experiment.of(proposal, version, name=name, owner=owner)
    _start([experiment])
    return experiment


def refit(experiment: Experiment, *, owner: User) -> Experiment:
    """Fit the tested recipe again on all the images. Asking twice gives the same refit."""
    if not experiment.scored:
        raise InputError("Only an experiment that has been scored can be refitted.")
    recipe = experiment.fitted_recipe()
    proposal = replace(experiment.proposal, recipe=recipe, split=EVERYTHING, table="")
    name = f"{experiment}, on all images"
    with transaction.atomic():
        kept = experiment.refits.filter(Q(state__in=ACTIVE) | Q(model__isnull=False)).first()
        if kept:
            return kept
        version = experiment.existing_version()
        fresh = Experiment.of(proposal, version, name=name, owner=owner, refit_of=experiment)
        _start([fresh])
    return fresh


def submit_sweep(
    sweep: Sweep, *, versions: Sequence[DatasetVersion], proposals: Sequence[Proposal]
) -> Sweep:
    """Save the sweep, and start each proposal on each data set; or nothing, if any cannot run."""
    experiments = [
        Experiment.of(proposal, version, owner=sweep.owner, sweep=sweep)
        for version, proposal in sweep_runs(versions, proposals)
    ]
    with transaction.atomic():
        sweep.save()
        _start(experiments)
    return sweep


def sweep_runs(
    versions: Sequence[DatasetVersion], proposals: Sequence[Proposal]
) -> list[tuple[DatasetVersion, Proposal]]:
    check_size(len(versions) * len(proposals))
    runs = []
    for version in versions:
        try:
            runs += [(version, proposal) for proposal in prepared(proposals, version.samples())]
        except InputError as error:
            raise InputError(f"{version.dataset}: {error}") from error
    return runs


def submit_study(
    study: Study, *, owner: User, version: DatasetVersion, tables: Sequence[str], setup: Setup
) -> Sweep:
    sweep = Sweep(
        name=Truncator(f"{study.title} on {version.dataset}").chars(200),
        owner=owner,
        study=study.name,
        tables=study.choose(tables),
        benchmark=setup.benchmark,
    )
    return submit_sweep(
        sweep, versions=[version], proposals=study.first_proposals(sweep.tables, setup)
    )


@transaction.atomic
def cancel_sweep(sweep: Sweep) -> None:
    for experiment in sweep.experiments.filter(state__in=ACTIVE):
        scheduling.cancel(experiment)


@transaction.atomic
def retry_sweep(sweep: Sweep) -> None:
    for experiment in sweep.experiments.filter(state__in=[State.FAILED, State.CANCELLED]):
        scheduling.retry(experiment)


@transaction.atomic
def correct_labels(dataset: Dataset, labels: Mapping[str, str], *, user: User) -> DatasetVersion:
    """Give each image key its new label."""
    if not labels:
        raise InputError("Tick the images whose labels are wrong.")
    for label in sorted(set(labels.values())):
        keys = [key for key in labels if labels[key] == label]
        editing.relabel(dataset, dataset.current.images.filter(key__in=keys), label, user=user)
    return dataset.current


@transaction.atomic
def _start(experiments: list[Experiment]) -> None:
    scheduling.start(*Experiment.objects.bulk_create(experiments))
