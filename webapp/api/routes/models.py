from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate

from classification.model_file import SUFFIX
from webapp.accounts.access import Request, managed
from webapp.api.access import MEMBERS
from webapp.classifiers import asking, services
from webapp.classifiers.models import Prediction, TrainedModel
from webapp.downloads import download

router = Router(tags=["Models"])


class Review(Schema):
    threshold: float | None = Field(ge=0, le=1, description="Less sure answers need review.")
    good_classes: list[str] = []


class ModelOut(Schema):
    id: int
    name: str
    owner: str | None = Field(None, validation_alias="owner.username")
    created_at: datetime
    classes: list[str]
    method: str
    size: int = Field(description="In bytes, without pretrained weights.")
    threshold: float | None
    good_classes: list[str]
    experiment_id: int | None
    tested_by_id: int | None = Field(description="The experiment that its accuracy comes from.")


class SimilarOut(Schema):
    file: str
    label: str


class AnswerOut(Schema):
    id: int
    file: str = Field(validation_alias="name")
    label: str | None = Field(description="Null if the file could not be read.")
    probability: float | None
    probabilities: dict[str, float] = Field(description="The likeliest first.")
    unfamiliar: bool = Field(description="Unlike every training image: distrust the label.")
    needs_review: bool
    similar: list[SimilarOut]
    error: str
    seconds: float | None = Field(description="The model's own time.")

    @staticmethod
    def resolve_label(prediction: Prediction) -> str | None:
        return prediction.label or None

    @staticmethod
    def resolve_probabilities(prediction: Prediction) -> dict[str, float]:
        return dict(prediction.ranking)

    @staticmethod
    def resolve_similar(prediction: Prediction) -> list[dict[str, str]]:
        return [{"file": name, "label": label} for _, name, label in prediction.similar]


@router.get("/models", response=list[ModelOut])
@paginate
def list_models(request: Request) -> QuerySet[TrainedModel]:
    return TrainedModel.objects.select_related("owner")


@router.post("/models", response={201: ModelOut}, auth=MEMBERS)
def import_a_model(request: Request, file: File[UploadedFile]) -> Any:
    return Status(201, services.import_model(file, owner=request.user))


@router.get("/models/{int:pk}", response=ModelOut)
def get_a_model(request: Request, pk: int) -> TrainedModel:
    return get_object_or_404(TrainedModel, pk=pk)


@router.get("/models/{int:pk}/file")
def download_a_model(request: Request, pk: int, weights: bool = False) -> FileResponse:
    """`weights` adds its pretrained networks, for a machine with no network."""
    model = get_object_or_404(TrainedModel, pk=pk)
    return download(services.exported(model, with_weights=weights), model.name + SUFFIX)


@router.put("/models/{int:pk}/review", response=ModelOut, auth=MEMBERS)
def set_its_review_threshold(request: Request, pk: int, body: Review) -> TrainedModel:
    model = managed(request, TrainedModel, pk)
    services.set_review(model, threshold=body.threshold, good_classes=body.good_classes)
    return model


@router.post("/models/{int:pk}/classify", response=list[AnswerOut])
def classify(request: Request, pk: int, images: File[list[UploadedFile]]) -> list[Prediction]:
    """Waits for the answers: one for each image, in order. 503 if no worker is running."""
    model = get_object_or_404(TrainedModel, pk=pk)
    predictions = asking.classify(model, images, owner=request.user)
    if lost := next((p.error for p in predictions if p.error in asking.OUTAGES), None):
        raise asking.UnavailableError(lost)
    return predictions
