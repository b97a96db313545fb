from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.jobs import services
from webapp.jobs.models import Job


@allow(Role.VIEWER)
def detail(request: Request, pk: int) -> HttpResponse:
    return render(request, "jobs/detail.html", {"job": get_object_or_404(Job, pk=pk)})


@allow(Role.VIEWER)
def panel(request: Request, pk: int) -> HttpResponse:
    job = Job.objects.filter(pk=pk).active().first()
    if job is None:  # the page around the panel has news too
        return HttpResponseClientRefresh()
    return render(request, "jobs/panel.html", {"job": job})


@allow_owner(Job, Role.VIEWER)
@require_POST
def cancel(request: Request, job: Job) -> HttpResponse:
    services.cancel(standalone(job))
    return redirect(job.url or job)


@allow_owner(Job, Role.VIEWER)
@require_POST
def retry(request: Request, job: Job) -> HttpResponse:
    services.retry(standalone(job))
    return redirect(job.url or job)


def standalone(job: Job) -> Job:
    if job.is_step:
        raise PermissionDenied("Experiments share their steps. Cancel or retry the experiment.")
    return job
