from typing import Any

from django import forms
from django.db.models import QuerySet
from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from classification.data.labelling import LONGEST_LABEL, ImportOptions
from classification.data.tiles import SMALLEST_TILE
from webapp.accounts.models import User
from webapp.datasets import editing
from webapp.datasets.models import PARTS, Dataset, DatasetVersion, Image
from webapp.datasets.uploads import LONGEST_NAME, Manifest

MANIFEST = TypeAdapter(list[tuple[str, NonNegativeInt]])


class ImportForm(forms.Form):
    name = forms.CharField(
        max_length=LONGEST_NAME, required=False, help_text="Or it is named after the folder."
    )
    label = forms.CharField(
        label="Class",
        max_length=LONGEST_LABEL,
        required=False,
        help_text="Put every image in this class. Or folders or a table give the classes.",
    )
    tile = forms.IntegerField(
        label="Tile size",
        min_value=SMALLEST_TILE,
        max_value=10_000,
        required=False,
        help_text="Cut each image into squares of this many pixels.",
    )
    pattern = forms.CharField(
        label="Name pattern",
        max_length=100,
        required=False,
        widget=forms.TextInput({"placeholder": "{group}_{label}_*"}),
        help_text="Read the group, the label or both from file names. A star is any text.",
    )
    subfolders = forms.BooleanField(
        label="Sub-folders are groups",
        required=False,
        help_text="Each folder inside a class holds shots of one object, which are never parted.",
    )

    def __init__(self, *args: Any, dataset: Dataset | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.dataset = dataset
        for name in ("name", "tile") if dataset else ("label",):
            del self.fields[name]

    def arguments(self) -> dict[str, Any]:
        """What every way in takes."""
        options = ImportOptions.model_validate(self.cleaned_data)
        return {
            "name": self.cleaned_data.get("name", ""),
            "options": options,
            "dataset": self.dataset,
        }


class UploadForm(ImportForm):
    manifest = forms.FileField()  # a file, since the list of 100,000 names is too long for a field

    def clean_manifest(self) -> Manifest:
        try:
            return MANIFEST.validate_json(self.cleaned_data["manifest"].read())
        except ValidationError:
            raise forms.ValidationError("The list of files is not valid.") from None


class FolderForm(ImportForm):
    folder = forms.CharField(max_length=1000)
    field_order = ["folder"]


class DatasetForm(forms.ModelForm):
    class Meta:
        model = Dataset
        fields = ["name", "description"]
        widgets = {"description": forms.Textarea({"rows": 3})}


class FilterForm(forms.Form):
    label = forms.CharField(required=False)
    part = forms.ChoiceField(choices=PARTS, required=False)
    group = forms.CharField(required=False)
    name = forms.CharField(required=False)
    grouped = forms.BooleanField(required=False)

    def apply(self, version: DatasetVersion) -> QuerySet[Image]:
        if not self.is_valid():
            return version.images.none()
        chosen = self.cleaned_data
        exact = {key: chosen[key] for key in ("label", "part", "group") if chosen[key]}
        images = version.images.filter(**exact).order_by("label", "pk")
        if chosen["name"]:
            images = images.filter(name__icontains=chosen["name"])
        return images.exclude(group="") if chosen["grouped"] else images


class EditForm(forms.Form):
    """One change to some images, from the gallery or from the admin's list."""

    ACTIONS = ("relabel", "move", "group", "ungroup", "remove")

    action = forms.ChoiceField(choices=[(action, action) for action in ACTIONS])
    text = forms.CharField(max_length=LONGEST_LABEL, required=False)
    part = forms.ChoiceField(choices=PARTS, required=False)

    def apply(self, dataset: Dataset, images: QuerySet[Image], user: User) -> DatasetVersion:
        match self.cleaned_data["action"]:
            case "relabel":
                return editing.relabel(dataset, images, self.cleaned_data["text"], user=user)
            case "move":
                return editing.move(dataset, images, self.cleaned_data["part"], user=user)
            case "group":
                return editing.group(dataset, images, user=user)
            case "ungroup":
                return editing.ungroup(dataset, images, user=user)
        return editing.remove(dataset, images, user=user)


def first_error(form: forms.BaseForm) -> str:
    name, errors = next(iter(form.errors.items()))
    return f"{form[name].label}: {errors[0]}"
