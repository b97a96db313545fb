from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from webapp.classifiers import asking
from webapp.classifiers.models import Batch, Prediction, TrainedModel
from webapp.experiments.admin import SubmittedAdmin
from webapp.ui import percent


class CascadingAdmin(SubmittedAdmin):
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list each of the thousands of predictions that go with them."""
        return [f"{thing}, with its predictions" for thing in objs], {}, set(), []


@admin.register(TrainedModel)
class TrainedModelAdmin(CascadingAdmin):
    list_display = ["name", "data_name", "method", "threshold", "owner", "created_at"]
    list_filter = ["method"]


@admin.register(Batch)
class BatchAdmin(CascadingAdmin):
    list_display = ["name", "model", "owner", "created_at"]
    list_select_related = ["owner", "model"]


@admin.register(Prediction)
class PredictionAdmin(SubmittedAdmin):
    list_display = ["name", "model", "label", "confidence", "unfamiliar", "truth", "created_at"]
    list_filter = ["unfamiliar", "state"]
    list_select_related = ["model"]

    @admin.display(ordering="probability")
    def confidence(self, prediction: Prediction) -> str:
        return percent(prediction.probability)

    def delete_model(self, request: HttpRequest, obj: Prediction) -> None:
        asking.forget(Prediction.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Prediction]) -> None:
        asking.forget(queryset)
