"""Django's admin, acting through the same services as the pages."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.html import format_html

from classification.data.wording import counted
from classification.errors import InputError
from webapp.datasets import editing, space, uploads
from webapp.datasets.forms import EditForm, first_error
from webapp.datasets.models import PARTS, Dataset, DatasetVersion, Image, Upload
from webapp.datasets.views.common import announce, refusals_shown
from webapp.datasets.views.pages import zip_response


class ReadOnlyAdmin(admin.ModelAdmin):
    """Rows that only services may write."""

    def has_add_permission(self, request: Any) -> bool:
        return False

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return False


class ClassesForm(ActionForm):
    classes = forms.CharField(label="Classes, between commas", required=False)
    text = forms.CharField(label="New name", required=False)


class ImagesForm(ActionForm):
    text = forms.CharField(label="Class", required=False)
    part = forms.ChoiceField(choices=[("", "No part"), *PARTS], required=False)


@admin.register(Dataset)
class DatasetAdmin(admin.ModelAdmin):
    list_display = ["name", "owner", "images", "disk_space", "created_at"]
    search_fields = ["name"]
    fields = ["name", "description", "owner"]
    action_form = ClassesForm
    actions = ["add_images", "rename_classes", "download", "forget_old_versions"]

    def add_view(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return redirect("datasets:new")

    def images(self, dataset: Dataset) -> str:
        url = reverse("admin:datasets_image_changelist", query={"dataset__id__exact": dataset.pk})
        return format_html('<a href="{}">{}</a>', url, counted(dataset.current.n_images, "image"))

    def disk_space(self, dataset: Dataset) -> str:
        return filesizeformat(space.dataset_size(dataset))

    @admin.action(description="Add images to the data set")
    def add_images(self, request: Any, datasets: QuerySet[Dataset]) -> HttpResponseBase | None:
        with refusals_shown(request):
            return redirect("datasets:add", _only(datasets).pk)
        return None

    @admin.action(description="Rename or merge the given classes")
    def rename_classes(self, request: Any, datasets: QuerySet[Dataset]) -> None:
        classes = [name.strip() for name in request.POST.get("classes", "").split(",")]
        name = request.POST.get("text", "")
        for dataset in datasets:
            with refusals_shown(request):
                announce(request, editing.rename_classes(dataset, classes, name, user=request.user))

    @admin.action(description="Download the data set as a zip")
    def download(self, request: Any, datasets: QuerySet[Dataset]) -> HttpResponseBase | None:
        with refusals_shown(request):
            return zip_response(_only(datasets).current)
        return None

    @admin.action(description="Forget old versions that no experiment uses")
    def forget_old_versions(self, request: Any, datasets: QuerySet[Dataset]) -> None:
        with refusals_shown(request):
            freed = space.forget_old_versions(datasets)
            messages.success(request, f"Freed {filesizeformat(freed)}.")

    def get_deleted_objects(self, objs: Any, request: Any) -> Any:
        """Say what depends on them, instead of listing every image."""
        lines: list[Any] = []
        for dataset in objs:
            runs = space.dependents(dataset).experiments
            kept = [f"{run} keeps its scores and model, but cannot run again" for run in runs]
            lines += [f"{dataset}, with all its versions", kept]
        return lines, {"data sets": len(objs)}, set(), []

    def delete_model(self, request: Any, obj: Dataset) -> None:
        space.delete(obj)

    def delete_queryset(self, request: Any, queryset: QuerySet[Dataset]) -> None:
        for dataset in queryset:
            space.delete(dataset)


@admin.register(DatasetVersion)
class VersionAdmin(ReadOnlyAdmin):
    list_display = ["dataset", "number", "summary", "n_images", "author", "created_at"]
    list_filter = ["dataset"]
    actions = ["restore"]

    @admin.action(description="Restore the version")
    def restore(self, request: Any, versions: QuerySet[DatasetVersion]) -> None:
        with refusals_shown(request):
            announce(request, editing.restore(_only(versions), user=request.user))


def _image_action(name: str, description: str) -> Any:
    """The admin posts the fields of `EditForm`, with `name` as its action."""

    @admin.action(description=description)
    def act(_: admin.ModelAdmin, request: Any, images: QuerySet[Image]) -> None:
        form = EditForm(request.POST)
        with refusals_shown(request):
            if not form.is_valid():
                raise InputError(first_error(form))
            for dataset in Dataset.objects.filter(pk__in=images.values("dataset")):
                announce(request, form.apply(dataset, images.filter(dataset=dataset), request.user))

    act.__name__ = name
    return act


@admin.register(Image)
class ImageAdmin(ReadOnlyAdmin):
    list_display = ["picture", "name", "label", "part", "group", "dataset"]
    list_filter = ["dataset", "part", "label"]
    search_fields = ["name", "group"]
    action_form = ImagesForm
    actions = [
        _image_action("relabel", "Relabel as the given class"),
        _image_action("move", "Move to the given part"),
        _image_action("group", "Make one group"),
        _image_action("ungroup", "Ungroup"),
        _image_action("remove", "Remove from the data set"),
    ]

    def get_queryset(self, request: Any) -> QuerySet[Image]:
        return super().get_queryset(request).filter(removed_in=None)

    def picture(self, image: Image) -> str:
        url = reverse("datasets:thumbnail", args=[image.key])
        return format_html('<img src="{}" alt="Open" height="56" loading="lazy">', url)


@admin.register(Upload)
class UploadAdmin(ReadOnlyAdmin):
    list_display = ["name", "owner", "dataset", "job__state", "created_at"]
    exclude = ["report"]
    actions = ["discard"]

    @admin.action(description="Discard those that were not imported")
    def discard(self, request: Any, chosen: QuerySet[Upload]) -> None:
        for upload in chosen.filter(report__isnull=True):
            uploads.discard(upload)


def _only(chosen: QuerySet[Any]) -> Any:
    if len(chosen) != 1:
        raise InputError("Select just one")
    return chosen[0]
