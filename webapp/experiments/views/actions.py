"""The buttons on an experiment's page."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from classification.errors import InputError
from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.experiments import scheduling, services
from webapp.experiments.models import Experiment


@allow_owner(Experiment)
@require_POST
def cancel(request: Request, experiment: Experiment) -> HttpResponse:
    scheduling.cancel(experiment)
    return redirect(experiment)


@allow_owner(Experiment)
@require_POST
def retry(request: Request, experiment: Experiment) -> HttpResponse:
    scheduling.retry(experiment)
    return redirect(experiment)


@allow_owner(Experiment)
@require_POST
def stop(request: Request, experiment: Experiment) -> HttpResponse:
    scheduling.stop_early(experiment)
    return redirect(experiment)


@allow(Role.ADMIN)
@require_POST
def front(request: Request, pk: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    scheduling.move_to_front(experiment)
    messages.success(request, "Its jobs are now first in the queue.")
    return redirect(experiment)


@allow(Role.MEMBER)
@require_POST
def refit(request: Request, pk: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    try:
        return redirect(services.refit(experiment, owner=request.user))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(experiment)


@allow_owner(Experiment)
@require_POST
def delete(request: Request, experiment: Experiment) -> HttpResponse:
    experiment.delete()
    messages.success(request, f"Deleted {experiment}.")
    return redirect(experiment.sweep or "experiments:list")
