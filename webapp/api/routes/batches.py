from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate

from classification.errors import InputError
from classification.results import ClassScore
from webapp.accounts.access import Request, managed
from webapp.api.access import MEMBERS
from webapp.api.routes.experiments import version_of
from webapp.api.routes.models import AnswerOut
from webapp.classifiers import batch_results, batches
from webapp.classifiers.models import Batch, Prediction, TrainedModel

router = Router(tags=["Batches"])


class ScoreOut(Schema):
    n_images: int
    accuracy: float
    balanced_accuracy: float
    per_class: list[ClassScore]


class BatchOut(Schema):
    id: int
    name: str
    created_at: datetime
    model_id: int
    job_id: int | None
    state: str | None = Field(None, validation_alias="job.state")
    error: str = Field("", validation_alias="job.error")
    score: ScoreOut | None = Field(description="On labelled images that are new to the model.")

    @staticmethod
    def resolve_score(batch: Batch) -> batch_results.Score | None:
        return batch_results.scores(batch).new if batch.is_done else None


class RowOut(AnswerOut):
    tile: list[int] | None
    truth: str
    trained_on: bool


@router.post("/models/{int:pk}/batches", response={202: BatchOut}, auth=MEMBERS)
def start_a_batch(
    request: Request,
    pk: int,
    file: UploadedFile | None = File(None),  # noqa: B008
    dataset_id: int | None = Form(None),
) -> Any:
    """Classify a zip or tar of images, or a data set, as a job."""
    model = get_object_or_404(TrainedModel, pk=pk)
    if file and dataset_id is None:
        return Status(202, batches.start_archive(model, file, owner=request.user))
    if dataset_id is not None and not file:
        return Status(202, batches.start_dataset(model, version_of(dataset_id), owner=request.user))
    raise InputError("Send either a file or a dataset_id.")


@router.get("/batches/{int:pk}", response=BatchOut)
def get_a_batch(request: Request, pk: int) -> Batch:
    return get_object_or_404(Batch, pk=pk)


@router.get("/batches/{int:pk}/answers", response=list[RowOut])
@paginate
def list_its_answers(
    request: Request,
    pk: int,
    show: Literal["all", "review", "unfamiliar", "wrong", "unreadable"] = "all",
) -> QuerySet[Prediction]:
    """Each keeps the probabilities of its five likeliest classes."""
    return batch_results.selected(get_object_or_404(Batch, pk=pk), show)


@router.delete("/batches/{int:pk}", response={204: None}, auth=MEMBERS)
def delete_a_batch(request: Request, pk: int) -> Any:
    managed(request, Batch, pk).delete()
    return Status(204, None)
