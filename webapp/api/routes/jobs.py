from datetime import datetime

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from webapp.accounts.access import Request, managed
from webapp.experiments.models import Experiment
from webapp.jobs import services
from webapp.jobs.logs import log_tail
from webapp.jobs.models import Job, State
from webapp.jobs.views.jobs import standalone

router = Router(tags=["Jobs"])


class JobOut(Schema):
    id: int
    kind: str
    title: str
    state: State
    progress: float = Field(description="From 0 to 1.")
    seconds: float
    seconds_left: float | None
    device: str
    error: str
    started_at: datetime | None
    finished_at: datetime | None


class JobWithLog(JobOut):
    log: str = Field(description="Its last lines.")

    @staticmethod
    def resolve_log(job: Job) -> str:
        return log_tail(job)


@router.get("/jobs", response=list[JobOut])
@paginate
def list_jobs(request: Request, state: State | None = None) -> QuerySet[Job]:
    jobs = Job.objects.shown().order_by("-pk")
    return jobs.filter(state=state) if state else jobs


@router.get("/experiments/{int:pk}/jobs", response=list[JobOut])
@paginate
def list_the_jobs_of_an_experiment(request: Request, pk: int) -> QuerySet[Job]:
    """Later steps appear as earlier ones finish. A step that is cached makes no job."""
    return get_object_or_404(Experiment, pk=pk).jobs.shown()


@router.get("/jobs/{int:pk}", response=JobWithLog)
def get_a_job(request: Request, pk: int) -> Job:
    return get_object_or_404(Job, pk=pk)


@router.post("/jobs/{int:pk}/cancel", response=JobOut)
def cancel_a_job(request: Request, pk: int) -> Job:
    """For an import or a batch. An experiment's jobs are cancelled through the experiment."""
    job = standalone(managed(request, Job, pk))
    services.cancel(job)
    job.refresh_from_db()
    return job
