"""Bringing images in, and reading the report."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from classification.data import limits
from classification.data.report import ImportReport
from classification.errors import InputError
from webapp import charts
from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.datasets import browsing, uploads
from webapp.datasets.forms import FolderForm, ImportForm, UploadForm, first_error
from webapp.datasets.models import Dataset, Upload
from webapp.datasets.views.common import refusals_shown
from webapp.downloads import csv_download

GROUPS_SHOWN, FILES_SHOWN = 6, 200


def answers_json(view: Callable[..., dict[str, Any]]) -> Callable[..., HttpResponse]:
    """For the upload script, which shows an `error` and does not try again."""

    @wraps(view)
    def answer(*args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return JsonResponse(view(*args, **kwargs))
        except InputError as error:
            return JsonResponse({"error": str(error)}, status=400)

    return answer


@allow(Role.MEMBER)
def new(request: Request) -> HttpResponse:
    return _upload_page(request, None)


@allow_owner(Dataset)
def add(request: Request, dataset: Dataset) -> HttpResponse:
    return _upload_page(request, dataset)


@allow_owner(Upload)
@require_POST
@answers_json
def send(request: Request, upload: Upload) -> dict[str, Any]:
    offset = request.GET.get("offset", "")
    return {"received": uploads.receive(upload, int(offset) if offset.isdecimal() else -1, request)}


@allow_owner(Upload)
@require_POST
@answers_json
def start(request: Request, upload: Upload) -> dict[str, Any]:
    return {"page": uploads.start(upload).get_absolute_url()}


@allow(Role.MEMBER)
@require_POST
def demo(request: Request) -> HttpResponse:
    return redirect(uploads.import_demo(owner=request.user))


@allow(Role.ADMIN)
def server_folder(request: Request) -> HttpResponse:
    target = request.GET.get("dataset", "")
    dataset = get_object_or_404(Dataset, pk=target) if target.isdecimal() else None
    form = FolderForm(request.POST or None, dataset=dataset)
    if form.is_valid():
        with refusals_shown(request):
            folder = form.cleaned_data["folder"]
            return redirect(uploads.import_folder(folder, owner=request.user, **form.arguments()))
    context = {"form": form, "dataset": dataset, "roots": settings.IMPORT_ROOTS}
    return render(request, "datasets/folder.html", context)


@allow(Role.VIEWER)
def report(request: Request, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=pk)
    if upload.report is None or upload.dataset is None:
        return render(request, "datasets/importing.html", {"upload": upload})
    found, version = ImportReport.model_validate(upload.report), upload.dataset.current
    groups = browsing.groups(version)[:GROUPS_SHOWN] if found.n_groups else []
    browsing.fill(version, groups)
    context = {
        "upload": upload,
        "dataset": upload.dataset,
        "report": found,
        "chart": charts.bars(dict(sorted(found.classes.items())), title="Images"),
        "groups": groups,
        "skipped": found.skipped[:FILES_SHOWN],
        "unmatched": found.unmatched_rows[:FILES_SHOWN],
    }
    return render(request, "datasets/report.html", context)


@allow(Role.VIEWER)
def skipped(request: Request, pk: int) -> HttpResponseBase:
    found = ImportReport.model_validate(get_object_or_404(Upload, pk=pk).report or {"classes": {}})
    rows = [(skip.file, skip.reason) for skip in found.skipped]
    rows += [(r.file, f"{r.table}, row {r.row}: {r.reason}") for r in found.unmatched_rows]
    return csv_download([("file", "reason"), *rows], "skipped.csv")


@allow_owner(Upload)
@require_POST
def discard(request: Request, upload: Upload) -> HttpResponse:
    uploads.discard(upload)
    return redirect("datasets:list")


def _upload_page(request: Request, dataset: Dataset | None) -> HttpResponse:
    if request.method == "POST":
        return _announce(request, dataset)
    context = {
        "dataset": dataset,
        "form": ImportForm(dataset=dataset, initial={"label": request.GET.get("label")}),
        "limits": limits,
    }
    return render(request, "datasets/new.html", context)


@answers_json
def _announce(request: Request, dataset: Dataset | None) -> dict[str, Any]:
    form = UploadForm(request.POST, request.FILES, dataset=dataset)
    if not form.is_valid():
        raise InputError(first_error(form))
    upload = uploads.announce(form.cleaned_data["manifest"], owner=request.user, **form.arguments())
    return {step: reverse(f"datasets:{step}", args=[upload.pk]) for step in ("send", "start")}
