from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from classification.data.listing import clean_text
from classification.errors import InputError
from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.classifiers import batch_results, batches
from webapp.classifiers.forms import DatasetChoiceForm
from webapp.classifiers.models import Batch, TrainedModel
from webapp.datasets import uploads
from webapp.datasets.forms import UploadForm, first_error
from webapp.datasets.models import Upload
from webapp.datasets.views.imports import answers_json
from webapp.downloads import csv_download, download
from webapp.jobs.models import State

FINISHED = Batch.objects.filter(job__state=State.DONE)


@allow(Role.VIEWER)
def index(request: Request, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    listed = model.batches.select_related("job", "owner")
    page = Paginator(listed, 25).get_page(request.GET.get("page"))
    context = {"model": model, "page": page, "form": DatasetChoiceForm()}
    return render(request, "classifiers/batches.html", context)


@allow(Role.MEMBER)
@require_POST
def start_dataset(request: Request, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    form = DatasetChoiceForm(request.POST)
    if not form.is_valid():
        messages.error(request, "Choose a data set.")
        return redirect("classifiers:batches", pk)
    version = form.cleaned_data["dataset"].current
    return redirect(batches.start_dataset(model, version, owner=request.user))


@allow(Role.MEMBER)
@require_POST
@answers_json
def announce(request: Request, pk: int) -> dict[str, Any]:
    """Tells the data sets' upload script where to send the files, and what to call after."""
    model = get_object_or_404(TrainedModel, pk=pk)
    form = UploadForm(request.POST, request.FILES)
    if not form.is_valid():
        raise InputError(first_error(form))
    upload = uploads.announce(form.cleaned_data["manifest"], owner=request.user)
    return {
        "send": reverse("datasets:send", args=[upload.pk]),
        "start": reverse("classifiers:start_upload", args=[model.pk, upload.pk]),
    }


@allow_owner(Upload)
@require_POST
@answers_json
def start_upload(request: Request, upload: Upload, model_pk: int) -> dict[str, Any]:
    model = get_object_or_404(TrainedModel, pk=model_pk)
    return {"page": batches.start_upload(model, upload).get_absolute_url()}


@allow(Role.VIEWER)
def detail(request: Request, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=pk)
    if not batch.is_done:
        return render(request, "classifiers/batch.html", {"batch": batch, "model": batch.model})
    chosen = {key: clean_text(request.GET.get(key, "")) for key in ("show", "label", "order")}
    rows = Paginator(batch_results.selected(batch, **chosen), 96)
    answers = batch.predictions.exclude(label="").values_list("label").order_by("label")
    context = {
        "batch": batch,
        "model": batch.model,
        "chosen": chosen,
        "shows": batch_results.counts(batch),
        "answers": answers.annotate(Count("pk")),
        "scores": batch_results.scores(batch),
        "page": rows.get_page(request.GET.get("page")),
    }
    return render(request, "classifiers/batch.html", context)


@allow(Role.VIEWER)
def table(request: Request, pk: int) -> HttpResponseBase:
    batch = get_object_or_404(FINISHED, pk=pk)
    return csv_download(batch_results.table(batch), f"{batch}.csv")


@allow(Role.VIEWER)
def sorted_zip(request: Request, pk: int) -> HttpResponseBase:
    batch = get_object_or_404(FINISHED, pk=pk)
    return download(batch_results.sorted_zip(batch), f"{batch} sorted.zip")


@allow_owner(Batch)
@require_POST
def delete(request: Request, batch: Batch) -> HttpResponse:
    batch.delete()
    messages.success(request, f"Deleted {batch}.")
    return redirect("classifiers:batches", batch.model_id)
