from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.access import Request, Role, allow
from webapp.experiments.models import Experiment
from webapp.jobs import services
from webapp.jobs.models import ACTIVE, Job, Queue, State, Worker

SHOWN = 50  # rows of the queue


@allow(Role.VIEWER)
def overview(request: Request) -> HttpResponse:
    workers = Worker.objects.alive().select_related("job").defer("job__arguments")
    experiments = Experiment.objects.filter(state__in=ACTIVE).select_related("owner")
    waiting = Count("jobs", filter=Q(jobs__state=State.QUEUED))
    context = {
        "workers": workers,
        "unserved": sorted(set(Queue.values) - {w.queue for w in workers if not w.draining}),
        "experiments": experiments.annotate(waiting=waiting).order_by("-priority", "pk")[:SHOWN],
        "unlisted": max(0, experiments.count() - SHOWN),
        "jobs": Job.objects.active().filter(experiments=None)[:SHOWN],
    }
    template = "jobs/workers_live.html" if request.htmx else "jobs/workers.html"
    return render(request, template, context)


@allow(Role.ADMIN)
@require_POST
def drain(request: Request, pk: int, draining: bool) -> HttpResponse:
    services.set_draining(Worker.objects.filter(pk=pk), draining=draining)
    return redirect("jobs:workers")
