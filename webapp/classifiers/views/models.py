"""The list of models, and each one's facts, file and review threshold."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from classification.data.listing import clean_text
from classification.errors import InputError
from classification.evaluation.review import THRESHOLDS, tallies
from classification.model_file import SUFFIX, read_validation
from classification.recipe_files import to_toml
from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.classifiers import review_charts, services
from webapp.classifiers.forms import ImportForm, RenameForm, ReviewForm
from webapp.classifiers.models import TrainedModel
from webapp.downloads import download


@allow(Role.VIEWER)
def index(request: Request) -> HttpResponse:
    search = clean_text(request.GET.get("q", ""))
    models = TrainedModel.objects.filter(name__icontains=search).select_related("owner")
    page = Paginator(models, 50).get_page(request.GET.get("page"))
    return render(request, "classifiers/list.html", {"page": page, "search": search})


@allow(Role.MEMBER)
def upload(request: Request) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            return redirect(services.import_model(form.cleaned_data["file"], owner=request.user))
        except InputError as error:
            form.add_error("file", str(error))
    return render(request, "classifiers/import.html", {"form": form})


@allow(Role.VIEWER)
def about(request: Request, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    context = {"model": model, "info": model.info, "recipe": to_toml(model.info.recipe)}
    return render(request, "classifiers/about.html", context)


@allow(Role.VIEWER)
def file(request: Request, pk: int) -> HttpResponseBase:
    model = get_object_or_404(TrainedModel, pk=pk)
    try:
        exported = services.exported(model, with_weights="weights" in request.GET)
    except InputError as error:
        messages.error(request, f"The model cannot be downloaded so: {error}.")
        return redirect(model)
    return download(exported, model.name + SUFFIX)


@allow_owner(TrainedModel)
@require_POST
def rename(request: Request, model: TrainedModel) -> HttpResponse:
    form = RenameForm(request.POST)
    if form.is_valid():
        TrainedModel.objects.filter(pk=model.pk).update(name=form.cleaned_data["name"])
    else:
        messages.error(request, "A name needs from 1 to 200 characters.")
    return redirect("classifiers:about", model.pk)


@allow_owner(TrainedModel)
@require_POST
def delete(request: Request, model: TrainedModel) -> HttpResponse:
    model.delete()
    messages.success(request, f"Deleted {model}.")
    return redirect("classifiers:list")


@allow(Role.VIEWER)
def review(request: Request, pk: int) -> HttpResponse:
    """Anybody may try a threshold out; only `save_review` keeps it."""
    model = get_object_or_404(TrainedModel, pk=pk)
    form = _valid(ReviewForm(model, request.GET if "percent" in request.GET else None))
    good = [model.classes.index(label) for label in form.cleaned_data["good_classes"]]
    chosen, *curve = tallies(read_validation(model.path), [form.threshold, *THRESHOLDS], good)
    context = {
        "model": model,
        "form": form,
        "chosen": chosen,
        "workload": review_charts.curves(curve, review_charts.WORKLOAD, form.threshold),
        "inspection": review_charts.curves(curve, review_charts.INSPECTION, form.threshold),
    }
    return render(request, f"classifiers/{'tally' if request.htmx else 'review'}.html", context)


@allow_owner(TrainedModel)
@require_POST
def save_review(request: Request, model: TrainedModel) -> HttpResponse:
    form = _valid(ReviewForm(model, request.POST))
    good_classes = form.cleaned_data["good_classes"]
    services.set_review(model, threshold=form.threshold, good_classes=good_classes)
    messages.success(request, "Saved. It applies to every answer, and goes with each download.")
    return redirect("classifiers:review", model.pk)


def _valid(form: ReviewForm) -> ReviewForm:
    if not form.is_valid():  # the page's own controls allow nothing invalid
        raise BadRequest(form.errors.as_text())
    return form
