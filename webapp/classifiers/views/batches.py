from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.classifiers import batch_results, batches
from webapp.classifiers.forms import BatchForm
from webapp.classifiers.models import Batch, TrainedModel
from webapp.downloads import csv_download, download
from webapp.jobs.models import State

FINISHED = Batch.objects.filter(job__state=State.DONE)


@allow(Role.VIEWER)
def index(request: Request, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    listed = model.batches.select_related("job", "owner")
    page = Paginator(listed, 25).get_page(request.GET.get("page"))
    context = {"model": model, "page": page, "form": BatchForm()}
    return render(request, "classifiers/batches.html", context)


@allow(Role.MEMBER)
@require_POST
def start(request: Request, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    form = BatchForm(request.POST, request.FILES)
    if not form.is_valid():
        messages.error(request, str(next(iter(form.errors.values()))[0]))
        return redirect("classifiers:batches", pk)
    if file := form.cleaned_data["file"]:
        return redirect(batches.start_archive(model, file, owner=request.user))
    version = form.cleaned_data["dataset"].current
    return redirect(batches.start_dataset(model, version, owner=request.user))


@allow(Role.VIEWER)
def detail(request: Request, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=pk)
    if not batch.is_done:
        return render(request, "classifiers/batch.html", {"batch": batch, "model": batch.model})
    chosen = {key: request.GET[key] for key in ("show", "label", "order") if key in request.GET}
    answers = batch.predictions.exclude(label="").values_list("label").order_by("label")
    context = {
        "batch": batch,
        "model": batch.model,
        "chosen": {"show": "all"} | chosen,
        "shows": batch_results.counts(batch),
        "answers": answers.annotate(Count("pk")),
        "scores": batch_results.scores(batch),
        "page": Paginator(batch_results.selected(batch, **chosen), 96).get_page(
            request.GET.get("page")
        ),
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
