"""Which runs a table shows, and how."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from classification.evaluation.figures import METRICS
from classification.evaluation.runs import Series
from classification.evaluation.tables import METHOD, Sheet, axes, pivots, rankings
from webapp.datasets.models import Dataset
from webapp.experiments.listing import series_of
from webapp.experiments.models import Experiment
from webapp.jobs.models import State


class TableForm(forms.Form):
    """Read from the query string, so that every view of a table has a link.

    A value that no longer makes sense, such as a deleted data set, is ignored.
    """

    q = forms.CharField(
        label="Search", required=False, widget=forms.SearchInput({"placeholder": "Name or value"})
    )
    dataset = forms.ModelChoiceField(
        Dataset.objects.all(), label="Data set", required=False, empty_label="All"
    )
    state = forms.ChoiceField(choices=[("", "Any"), *State.choices], required=False)
    across = forms.CharField(label="Pivot: columns", required=False, widget=forms.Select)
    down = forms.CharField(label="Rows", required=False, widget=forms.Select)
    metric = forms.ChoiceField(
        label="Cells",
        choices=[("", "Leading score"), *((key, m.title) for key, m in METRICS.items())],
        required=False,
    )
    sort = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, query: QueryDict, experiments: QuerySet[Experiment]) -> None:
        super().__init__(query)
        self.is_valid()
        self.series = self._matching(experiments)
        self.axes = axes(self.series)
        choices = [(axis, axis) for axis in self.axes]
        fields: dict[str, Any] = self.fields
        fields["across"].widget.choices = [("", "No pivot"), *choices]
        fields["down"].widget.choices = choices

    @property
    def filtered(self) -> bool:
        return any(self.cleaned_data.get(name) for name in ("q", "dataset", "state"))

    @property
    def pivoted(self) -> bool:
        return self.cleaned_data.get("across") in self.axes

    def sheets(self) -> list[Sheet]:
        values = self.cleaned_data
        if not self.pivoted:
            return rankings(self.series, order=values.get("sort", ""))
        down = values["down"] if values.get("down") in self.axes else METHOD
        metric = METRICS.get(values.get("metric", ""))
        return pivots(self.series, across=values["across"], down=down, metric=metric)

    def _matching(self, experiments: QuerySet[Experiment]) -> Sequence[Series]:
        """Whole series match or not, so that no filter hides a failed repeat from its mean."""
        values = self.cleaned_data
        if dataset := values.get("dataset"):
            experiments = experiments.filter(version__dataset=dataset)
        series = series_of(experiments)
        if state := values.get("state"):
            series = [each for each in series if any(run.state == state for run in each.runs)]
        for word in values.get("q", "").casefold().split():
            series = [each for each in series if word in _searched(each)]
        return series


def _searched(series: Series) -> str:
    run = series.first
    return " ".join([series.title, run.method, run.origin, run.data, run.split]).casefold()
