"""Choosing data and a split, in plain words."""

from typing import Any

from django import forms
from django.db.models import OuterRef, Q, QuerySet, Subquery

from classification.data.splits import Split
from webapp.datasets.models import DatasetVersion

KINDS = {
    "": "Choose for me",
    "holdout": "Hold out a share of each class",
    "kfold": "Cross-validate: test every image once",
    "per-class": "Train on a number of images of each class",
    "given": "The data set's own train and test parts",
    "loo": "Leave one out (optimistic; nearest neighbours only)",
}
NUMBERS = {"holdout": "test_percent", "kfold": "folds", "per-class": "train_count"}


def current_versions(also: Any = None) -> QuerySet[DatasetVersion]:
    """Each data set's latest version, and the one whose id is `also`."""
    latest = DatasetVersion.objects.filter(dataset=OuterRef("dataset")).order_by("-number")
    wanted = Q(pk=Subquery(latest.values("pk")[:1]))
    if str(also).isdecimal():
        wanted |= Q(pk=also)
    return DatasetVersion.objects.filter(wanted).select_related("dataset").order_by("-pk")


def version_label(version: DatasetVersion) -> str:
    return f"{version} ({version.n_images:,} images, {len(version.counts):,} classes)"


class VersionField(forms.ModelChoiceField):
    def __init__(self) -> None:
        super().__init__(current_versions(), label="Data set", empty_label=None)

    def label_from_instance(self, obj: Any) -> str:
        return version_label(obj)


class SplitForm(forms.Form):
    """The base of every form that starts runs. Leaves `split` in `cleaned_data`."""

    split_kind = forms.ChoiceField(
        label="Which images to test on", choices=list(KINDS.items()), required=False
    )
    test_percent = forms.FloatField(
        label="Percent to test on", initial=20, min_value=0.1, max_value=99, required=False
    )
    folds = forms.IntegerField(initial=5, min_value=2, max_value=100, required=False)
    train_count = forms.IntegerField(
        label="Training images a class", initial=30, min_value=1, required=False
    )
    test_count = forms.IntegerField(
        label="Test images a class, at most",
        min_value=1,
        required=False,
        widget=forms.NumberInput({"placeholder": "all the rest"}),
    )
    seed = forms.IntegerField(
        initial=0,
        min_value=0,
        max_value=10**9,
        required=False,
        help_text="Decides the split and every random choice. Runs are comparable if it is equal.",
    )

    def clean_seed(self) -> int:
        return self.cleaned_data["seed"] or 0

    def clean(self) -> None:
        values = self.cleaned_data
        kind = values.get("split_kind", "")
        if kind in NUMBERS and not values.get(NUMBERS[kind]):
            if NUMBERS[kind] not in self.errors:
                self.add_error(NUMBERS[kind], "This split needs a number here.")
        elif kind == "holdout":
            values["split"] = f"holdout:{round(values['test_percent'] / 100, 4)}"
        elif kind == "kfold":
            values["split"] = f"kfold:{values['folds']}"
        elif kind == "per-class":
            most = values.get("test_count") or 0
            values["split"] = str(Split(kind, count=values["train_count"], most_tested=most))
        else:
            values["split"] = kind or None


def split_initial(text: str) -> dict[str, Any]:
    """The inverse of `SplitForm.clean`."""
    split = Split.parse(text)
    number = round(100 * split.share, 2) or split.count
    numbers = {NUMBERS[split.kind]: number} if split.kind in NUMBERS else {}
    return {"split_kind": split.kind, "test_count": split.most_tested or None, **numbers}
