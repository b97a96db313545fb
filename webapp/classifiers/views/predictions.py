"""Classifying images one by one, and what can be done with an answer."""

import io
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from classification.errors import InputError
from classification.evidence import Evidence
from webapp.accounts.access import Request, Role, allow
from webapp.classifiers import asking, corrections
from webapp.classifiers.forms import CorrectionForm
from webapp.classifiers.models import Prediction, TrainedModel

RECENT = 10
WAIT = 5  # seconds, after which the card appears unanswered and asks again by itself
THUMBNAIL, PICTURE = 256, 720  # pixels


@allow(Role.VIEWER)
def detail(request: Request, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    recent = model.predictions.filter(owner=request.user, batch=None)[:RECENT]
    return render(request, "classifiers/detail.html", {"model": model, "recent": recent})


@allow(Role.VIEWER)
@require_POST
def warm(request: Request, pk: int) -> HttpResponse:
    asking.warm(get_object_or_404(TrainedModel, pk=pk))
    return HttpResponse(status=204)


@allow(Role.VIEWER)
@require_POST
def classify(request: Request, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    files = request.FILES.getlist("image")
    try:
        predictions = asking.classify(model, files, owner=request.user, wait=WAIT)
    except InputError as error:
        status = 503 if isinstance(error, asking.UnavailableError) else 400
        return HttpResponse(str(error), "text/plain; charset=utf-8", status)
    return render(request, "classifiers/answers.html", {"predictions": predictions})


@allow(Role.VIEWER)
def prediction(request: Request, pk: int) -> HttpResponse:
    shown = asking.settled(get_object_or_404(Prediction, pk=pk))
    if request.htmx:
        return _card(request, shown)
    context = {"prediction": shown, "model": shown.model}
    return render(request, "classifiers/prediction.html", context)


@allow(Role.VIEWER)
@require_POST
def explain(request: Request, pk: int) -> HttpResponse:
    shown = get_object_or_404(Prediction.objects.exclude(label=""), pk=pk)
    try:
        asking.ask_for_evidence(shown)
    except InputError as error:
        return _card(request, shown, problem=error)
    return _card(request, shown)


@allow(Role.MEMBER)
def correct(request: Request, pk: int) -> HttpResponse:
    shown = get_object_or_404(Prediction.objects.exclude(label=""), pk=pk)
    initial = {"dataset": shown.model.dataset_id}
    form = CorrectionForm(request.user, request.POST or None, initial=initial, auto_id=f"%s-{pk}")
    if form.is_valid():
        try:
            version = corrections.correct(shown, **form.cleaned_data, user=request.user)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return _card(request, shown, added_to=version)
    return _card(request, shown, form=form)


@allow(Role.VIEWER)
@cache_control(private=True, max_age=3600)
def picture(request: Request, pk: int) -> HttpResponse:
    """Always encoded anew: a browser never gets the bytes that a user sent."""
    shown = get_object_or_404(Prediction.objects.exclude(file=""), pk=pk)
    side = THUMBNAIL if "small" in request.GET else PICTURE
    try:
        image = shown.image(side)
    except InputError as error:
        raise Http404 from error
    image.thumbnail((side, side))
    if "evidence" in request.GET and shown.evidence and "error" not in shown.evidence:
        image = Evidence.model_validate(shown.evidence).drawn_on(image)
    image.save(content := io.BytesIO(), "JPEG", quality=88)
    return HttpResponse(content.getvalue(), "image/jpeg")


def _card(request: Request, prediction: Prediction, **context: Any) -> HttpResponse:
    return render(request, "classifiers/answer.html", {"prediction": prediction, **context})
