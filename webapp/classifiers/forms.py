from typing import Any

from django import forms
from django.db.models import QuerySet

from classification.data.labelling import LONGEST_LABEL
from webapp.accounts.models import User
from webapp.classifiers.models import TrainedModel
from webapp.datasets.models import Dataset


def editable_datasets(user: User) -> QuerySet[Dataset]:
    return Dataset.objects.all() if user.is_admin else Dataset.objects.filter(owner=user)


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Model file", help_text="From another installation, or from “sightbench train --out”."
    )


class RenameForm(forms.Form):
    name = forms.CharField(max_length=200)


class ReviewForm(forms.Form):
    percent = forms.FloatField(min_value=0, max_value=100)
    good_classes = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, model: TrainedModel, data: Any = None) -> None:
        saved = {
            "percent": round(100 * (model.threshold or 0), 6),
            "good_classes": model.good_classes,
        }
        super().__init__(data or saved)
        self.fields["good_classes"].choices = [(name, name) for name in model.classes]  # type: ignore[attr-defined]

    @property
    def threshold(self) -> float:
        return round(self.cleaned_data["percent"] / 100, 8)


class CorrectionForm(forms.Form):
    label = forms.CharField(label="It is really", max_length=LONGEST_LABEL)
    dataset = forms.ModelChoiceField(Dataset.objects.none(), label="Add it to", empty_label=None)

    def __init__(self, user: User, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["dataset"].queryset = editable_datasets(user)  # type: ignore[attr-defined]


class DatasetChoiceForm(forms.Form):
    dataset = forms.ModelChoiceField(Dataset.objects.all(), label="Data set", empty_label=None)
