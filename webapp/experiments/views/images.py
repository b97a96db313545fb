"""The images behind a run's figures."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from classification.errors import InputError
from classification.evaluation.mistakes import surest_first
from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.datasets.models import Dataset
from webapp.experiments import services
from webapp.experiments.gallery import answered_images
from webapp.experiments.models import Experiment
from webapp.experiments.patches import strip
from webapp.experiments.views.requests import number

IMAGES_A_PAGE = 60


@allow(Role.VIEWER)
def mistakes(request: Request, pk: int) -> HttpResponse:
    """All mistakes, those of one class, or the images in one cell of the confusion matrix."""
    experiment = get_object_or_404(Experiment.objects.exclude(accuracy=None), pk=pk)
    predictions, classes = experiment.predictions(), experiment.result().classes
    true, answered = number(request.GET, "true"), number(request.GET, "answered")
    chosen = ~predictions.correct if answered is None else predictions.answers == answered
    if true is not None:
        chosen &= predictions.targets == true
    rows = surest_first(predictions, chosen)
    page = Paginator(rows, IMAGES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "experiment": experiment,
        "classes": classes,
        "true": true,
        "answered": answered,
        "page": page,
        "fixable": experiment.version and request.user.manages(experiment.version.dataset),
        "images": answered_images(experiment, predictions, classes, page),
    }
    return render(request, "experiments/mistakes.html", context)


@allow_owner(Dataset)
@require_POST
def relabel(request: Request, dataset: Dataset) -> HttpResponse:
    """Each ticked image comes as its key and the model's answer, which is the default label."""
    ticked = (value.partition(" ") for value in request.POST.getlist("image"))
    labels = {key: request.POST.get("label") or answer for key, _, answer in ticked}
    try:
        version = services.correct_labels(dataset, labels, user=request.user)
        messages.success(request, f"Saved as {version}. Past runs keep their labels and scores.")
    except InputError as error:
        messages.error(request, str(error))
    if run := number(request.POST, "run"):
        return redirect(f"{reverse('experiments:mistakes', args=[run])}?{request.GET.urlencode()}")
    return redirect(dataset)


@allow(Role.VIEWER)
@cache_control(private=True, max_age=86400)
def patches(request: Request) -> HttpResponse:
    return HttpResponse(strip(request.GET.get("row", "")), content_type="image/png")
