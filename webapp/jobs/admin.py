from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from webapp.experiments import scheduling
from webapp.jobs import services
from webapp.jobs.models import Job, Worker
from webapp.ui import duration


class ActionsOnly(admin.ModelAdmin):
    """Workers depend on these rows, so they change through the services alone."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


@admin.register(Job)
class JobAdmin(ActionsOnly):
    list_display = ["title", "kind", "state", "owner", "attempt", "took", "requested_at"]
    list_filter = ["state", "kind", "queue"]
    list_select_related = ["owner"]
    search_fields = ["title", "key"]
    ordering = ["-pk"]
    exclude = ["arguments"]
    actions = ["cancel", "retry"]

    @admin.display(ordering="seconds")
    def took(self, job: Job) -> str:
        return duration(job.seconds)

    def has_delete_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return False  # a job goes when what it worked for does

    @admin.action(description="Cancel, with the experiments that need them")
    def cancel(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        for job in jobs:
            services.cancel(job)

    @admin.action(description="Retry, with the experiments that need them")
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        for job in jobs:
            for experiment in job.experiments.all():
                scheduling.retry(experiment)
            if not job.is_step:
                services.retry(job)


@admin.register(Worker)
class WorkerAdmin(ActionsOnly):
    list_display = ["name", "queue", "device", "status", "job", "heartbeat_at"]
    list_filter = ["queue", "host"]
    actions = ["drain", "resume"]

    def has_delete_permission(self, request: HttpRequest, obj: Worker | None = None) -> bool:
        return False

    @admin.action(description="Drain: finish the current job, then stop")
    def drain(self, request: HttpRequest, workers: QuerySet[Worker]) -> None:
        services.set_draining(workers, draining=True)

    @admin.action(description="Resume")
    def resume(self, request: HttpRequest, workers: QuerySet[Worker]) -> None:
        services.set_draining(workers, draining=False)
