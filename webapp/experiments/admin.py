from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from webapp.experiments import scheduling, services
from webapp.experiments.models import Experiment, FeatureConfig, Sweep
from webapp.ui import percent


class SubmittedAdmin(admin.ModelAdmin):
    """What was run is a record: only its name and its owner can change."""

    search_fields = ["name"]
    list_select_related = ["owner"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        fields = self.model._meta.fields
        return [field.name for field in fields if field.name not in ("name", "owner")]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)  # a worker may be writing the other columns


@admin.register(Experiment)
class ExperimentAdmin(SubmittedAdmin):
    list_display = ["name", "data_name", "method", "split", "state", "score", "owner"]
    list_filter = ["state", "method"]
    actions = ["cancel", "retry", "move_to_front"]

    @admin.display(description="accuracy", ordering="accuracy")
    def score(self, experiment: Experiment) -> str:
        return percent(experiment.accuracy)

    @admin.action(description="Cancel selected experiments")
    def cancel(self, request: HttpRequest, experiments: QuerySet[Experiment]) -> None:
        for experiment in experiments:
            scheduling.cancel(experiment)

    @admin.action(description="Retry selected experiments")
    def retry(self, request: HttpRequest, experiments: QuerySet[Experiment]) -> None:
        for experiment in experiments:
            scheduling.retry(experiment)

    @admin.action(description="Move selected experiments to the front of the queue")
    def move_to_front(self, request: HttpRequest, experiments: QuerySet[Experiment]) -> None:
        for experiment in experiments:
            scheduling.move_to_front(experiment)


@admin.register(Sweep)
class SweepAdmin(SubmittedAdmin):
    list_display = ["name", "study", "owner", "created_at"]
    actions = ["cancel"]

    @admin.action(description="Cancel selected sweeps")
    def cancel(self, request: HttpRequest, sweeps: QuerySet[Sweep]) -> None:
        for sweep in sweeps:
            services.cancel_sweep(sweep)


@admin.register(FeatureConfig)
class FeatureConfigAdmin(admin.ModelAdmin):
    list_display = ["name", "summary", "owner"]
    list_select_related = ["owner"]
    search_fields = ["name"]
