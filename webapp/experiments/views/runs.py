"""One experiment's pages and files."""

import io
from typing import Any

from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django_htmx.http import HttpResponseClientRefresh

from classification.errors import InputError
from classification.evaluation.exports import prediction_rows, split_rows
from classification.recipe_files import to_toml
from webapp.accounts.access import Request, Role, allow
from webapp.downloads import csv_download, download
from webapp.experiments import confusion
from webapp.experiments.listing import series_with
from webapp.experiments.models import Experiment


@allow(Role.VIEWER)
def detail(request: Request, pk: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    context: dict[str, Any] = {"experiment": experiment}
    if request.htmx:  # the live page is polling
        if not experiment.is_active:
            return HttpResponseClientRefresh()
        return render(request, "experiments/live.html", context)
    if not experiment.scored:
        return render(request, "experiments/unscored.html", context)
    result = experiment.result()
    context |= {
        "result": result,
        "per_class": sorted(enumerate(result.per_class), key=lambda item: item[1].f1 or 0),
        "pairs": confusion.named_pairs(result),
        "matrix": confusion.matrix(result, worst="worst" in request.GET),
        "repeats": series_with([pk])[0].runs,
    }
    return render(request, "experiments/scores.html", context)


@allow(Role.VIEWER)
def learnt(request: Request, pk: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    return render(request, "experiments/learnt.html", {"experiment": experiment})


@allow(Role.VIEWER)
def jobs(request: Request, pk: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    return render(request, "experiments/jobs.html", {"experiment": experiment})


@allow(Role.VIEWER)
def recipe(request: Request, pk: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    context = {"experiment": experiment, "toml": to_toml(experiment.fitted_recipe())}
    return render(request, "experiments/recipe.html", context)


@allow(Role.VIEWER)
def recipe_file(request: Request, pk: int) -> HttpResponseBase:
    experiment = get_object_or_404(Experiment, pk=pk)
    toml = to_toml(experiment.fitted_recipe())
    return download(io.BytesIO(toml.encode()), f"{experiment}.toml")


@allow(Role.VIEWER)
def predictions_file(request: Request, pk: int) -> HttpResponseBase:
    experiment = get_object_or_404(Experiment.objects.exclude(accuracy=None), pk=pk)
    rows = prediction_rows(experiment.predictions(), experiment.result().classes)
    return csv_download(rows, f"{experiment} predictions.csv")


@allow(Role.VIEWER)
def split_file(request: Request, pk: int) -> HttpResponseBase:
    experiment = get_object_or_404(Experiment, pk=pk)
    try:
        return csv_download(split_rows(experiment.definition()), f"{experiment} split.csv")
    except InputError as error:
        raise Http404(error) from error
