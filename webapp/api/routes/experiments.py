from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from ninja.errors import HttpError
from ninja.pagination import paginate

from classification.errors import InputError
from classification.evaluation.sweeps import Proposal
from classification.presets import presets
from classification.recipe import AnyRecipe
from classification.recipe_files import validate_recipe, with_settings
from classification.results import Candidate, Result
from webapp.accounts.access import Request, managed
from webapp.api.access import MEMBERS
from webapp.datasets.models import DatasetVersion
from webapp.experiments import scheduling, services
from webapp.experiments.models import Experiment
from webapp.jobs.models import State

router = Router(tags=["Experiments"])


class ExperimentIn(Schema, extra="forbid"):
    dataset_id: int
    version: int | None = Field(None, description="The data set's latest, by default.")
    recipe: str | dict[str, Any] = Field(
        "auto", description="A preset's name, or a whole recipe in the form that /presets shows."
    )
    settings: dict[str, Any] = Field({}, description="Changes to it, as `--set` takes them.")
    split: str | None = Field(None, examples=["holdout:0.2"])
    seed: int = Field(0, ge=0, lt=2**31)
    classes: list[str] = Field([], description="Empty means all of them.")
    name: str = Field("", max_length=200, pattern=r"^[^\x00]*$")


class ExperimentOut(Schema):
    id: int
    name: str
    owner: str | None = Field(None, validation_alias="owner.username")
    state: State
    error: str
    created_at: datetime
    finished_at: datetime | None
    dataset_id: int | None = Field(None, validation_alias="version.dataset_id")
    data_name: str
    method: str
    split: str
    seed: int
    recipe: dict[str, Any]
    candidates: list[Candidate] = Field(description="What `auto` has tried so far.")
    accuracy: float | None
    balanced_accuracy: float | None
    optimistic: bool
    warnings: list[str]
    model_id: int | None = Field(None, validation_alias="model.pk")


@router.post("/experiments", response={201: ExperimentOut}, auth=MEMBERS)
def submit_an_experiment(request: Request, body: ExperimentIn) -> Any:
    proposal = Proposal(
        method=body.recipe if isinstance(body.recipe, str) else "custom",
        recipe=with_settings(_recipe(body.recipe), body.settings),
        settings=body.settings,
        split=body.split,
        seed=body.seed,
        classes=tuple(sorted(set(body.classes))),
    )
    version = version_of(body.dataset_id, body.version)
    return Status(201, services.submit_proposal(proposal, version, request.user, body.name))


@router.get("/experiments", response=list[ExperimentOut])
@paginate
def list_experiments(
    request: Request, dataset_id: int | None = None, state: State | None = None
) -> QuerySet[Experiment]:
    experiments = Experiment.objects.select_related("owner", "version", "model")
    wanted = {"version__dataset": dataset_id, "state": state}
    return experiments.filter(**{key: value for key, value in wanted.items() if value is not None})


@router.get("/experiments/{int:pk}", response=ExperimentOut)
def get_an_experiment(request: Request, pk: int) -> Experiment:
    return get_object_or_404(Experiment, pk=pk)


@router.get("/experiments/{int:pk}/result", response=Result)
def get_its_result(request: Request, pk: int) -> Result:
    """Scores with their intervals, figures for each class, and the confusion matrix."""
    experiment = get_object_or_404(Experiment, pk=pk)
    if not experiment.scored:
        reason = "a refit is not tested" if experiment.refit_of_id else f"it is {experiment.state}"
        raise HttpError(409, f"The experiment has no result: {reason}.")
    return experiment.result()


@router.post("/experiments/{int:pk}/cancel", response=ExperimentOut, auth=MEMBERS)
def cancel_an_experiment(request: Request, pk: int) -> Experiment:
    experiment = managed(request, Experiment, pk)
    scheduling.cancel(experiment)
    return experiment


@router.post("/experiments/{int:pk}/refit", response={201: ExperimentOut}, auth=MEMBERS)
def refit_on_all_images(request: Request, pk: int) -> Any:
    return Status(201, services.refit(get_object_or_404(Experiment, pk=pk), owner=request.user))


def version_of(dataset_id: int, number: int | None = None) -> DatasetVersion:
    versions = DatasetVersion.objects.filter(dataset__id__exact=dataset_id).order_by("number")
    version = (versions if number is None else versions.filter(number=number)).last()
    if version is None:
        wanted = "" if number is None else f" with a version {number}"
        raise InputError(f"There is no data set {dataset_id}{wanted}.")
    return version


def _recipe(choice: str | dict[str, Any]) -> AnyRecipe:
    """Not `load_recipe`, for which a name may be a file on the server."""
    if isinstance(choice, dict):
        return validate_recipe(choice)
    if choice not in presets():
        raise InputError(f"There is no preset {choice!r}: choose from {', '.join(presets())}.")
    return presets()[choice].recipe
