from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate

from classification.data.labelling import ImportOptions
from classification.data.report import ImportReport
from webapp.accounts.access import Request
from webapp.api.access import MEMBERS
from webapp.datasets.models import Dataset, Upload
from webapp.datasets.uploads import import_file

router = Router(tags=["Data sets"])


class UploadIn(Schema, ImportOptions):
    name: str = Field("", max_length=200, pattern=r"^[^\x00]*$", description="Or the file's.")


class UploadOut(Schema):
    id: int
    name: str
    state: str | None = Field(None, validation_alias="job.state")
    error: str = Field("", validation_alias="job.error")
    job_id: int | None
    dataset_id: int | None = Field(description="Set once the import is done.")
    report: ImportReport | None


class DatasetOut(Schema):
    id: int
    name: str
    owner: str | None = Field(None, validation_alias="owner.username")
    created_at: datetime
    tile: int | None
    version: int = Field(validation_alias="current.number")
    classes: dict[str, int] = Field(validation_alias="current.counts")


@router.post("/uploads", response={202: UploadOut}, auth=MEMBERS)
def upload_a_data_set(request: Request, file: File[UploadedFile], form: Form[UploadIn]) -> Any:
    """A zip or tar of class folders, or of images and a label table. A job imports it."""
    options = ImportOptions(**form.model_dump(exclude={"name"}))
    return Status(202, import_file(file, owner=request.user, name=form.name, options=options))


@router.get("/uploads/{int:pk}", response=UploadOut)
def get_an_upload(request: Request, pk: int) -> Upload:
    return get_object_or_404(Upload, pk=pk)


@router.get("/datasets", response=list[DatasetOut])
@paginate
def list_data_sets(request: Request) -> QuerySet[Dataset]:
    return Dataset.objects.select_related("owner")


@router.get("/datasets/{int:pk}", response=DatasetOut)
def get_a_data_set(request: Request, pk: int) -> Dataset:
    return get_object_or_404(Dataset, pk=pk)
