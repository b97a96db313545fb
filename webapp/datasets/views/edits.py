"""Changing and deleting a data set, and reclaiming space."""

import shutil

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.views.decorators.http import require_POST

from classification.errors import InputError
from classification.files import home
from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.datasets import editing, space
from webapp.datasets.forms import DatasetForm, EditForm, FilterForm, first_error
from webapp.datasets.models import Dataset
from webapp.datasets.views.common import announce, chosen_version, refusals_shown


@allow_owner(Dataset)
@require_POST
def edit_images(request: Request, dataset: Dataset) -> HttpResponse:
    """The address carries the gallery's version and filters, which `everything` selects."""
    images = FilterForm(request.GET).apply(chosen_version(request, dataset))
    if "everything" not in request.POST:
        images = images.filter(
            pk__in=[pk for pk in request.POST.getlist("image") if pk.isdecimal()]
        )
    form = EditForm(request.POST)
    with refusals_shown(request):
        if not form.is_valid():
            raise InputError(first_error(form))
        announce(request, form.apply(dataset, images, request.user))
    tab = "datasets:groups" if request.POST.get("tab") == "groups" else "datasets:detail"
    filters = {key: value for key, value in request.GET.items() if key != "version"}
    return redirect(reverse(tab, args=[dataset.pk], query=filters))


@allow_owner(Dataset)
@require_POST
def rename_classes(request: Request, dataset: Dataset) -> HttpResponse:
    classes, name = request.POST.getlist("class"), request.POST.get("name", "")
    with refusals_shown(request):
        announce(request, editing.rename_classes(dataset, classes, name, user=request.user))
    return redirect("datasets:classes", dataset.pk)


@allow_owner(Dataset)
@require_POST
def restore(request: Request, dataset: Dataset) -> HttpResponse:
    with refusals_shown(request):
        announce(request, editing.restore(chosen_version(request, dataset), user=request.user))
    return redirect(dataset)


@allow_owner(Dataset)
@require_POST
def describe(request: Request, dataset: Dataset) -> HttpResponse:
    form = DatasetForm(request.POST, instance=dataset)
    if form.is_valid():
        form.save()
    else:
        messages.error(request, first_error(form))
    return redirect("datasets:history", dataset.pk)


@allow_owner(Dataset)
def delete(request: Request, dataset: Dataset) -> HttpResponse:
    if request.method != "POST":
        context = {"dataset": dataset, "dependents": space.dependents(dataset)}
        return render(request, "datasets/delete.html", context)
    space.delete(dataset)
    messages.success(request, f"Deleted {dataset}.")
    return redirect("datasets:list")


@allow(Role.ADMIN)
def disk(request: Request) -> HttpResponse:
    rows = [
        (dataset, space.dataset_size(dataset), space.unused_versions(dataset).count())
        for dataset in Dataset.objects.select_related("owner")
    ]
    context = {
        "usage": space.usage().items(),
        "disk": shutil.disk_usage(home()),
        "rows": sorted(rows, key=lambda row: -row[1]),
    }
    return render(request, "datasets/disk.html", context)


@allow(Role.ADMIN)
@require_POST
def reclaim(request: Request) -> HttpResponse:
    with refusals_shown(request):
        match request.POST.get("what"):
            case "cache":
                freed = space.clear_cache()
            case "versions":
                freed = space.forget_old_versions(Dataset.objects.all())
            case _:
                freed = space.remove_leftovers()
        messages.success(request, f"Freed {filesizeformat(freed)}.")
    return redirect("datasets:disk")
