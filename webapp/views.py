from django.db import DatabaseError
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from webapp.accounts.access import Request, Role, allow, public
from webapp.jobs import broker
from webapp.jobs.models import Queue, Worker


@allow(Role.VIEWER)
def home(request: Request) -> HttpResponse:
    return redirect("datasets:list")


@public
@never_cache
def health(request: Request) -> HttpResponse:
    """200 if the database and the broker answer and every queue has a worker, else 503."""
    checks = {"database": True, "broker": broker.is_reachable()}
    try:
        ready = Worker.objects.filter(is_ready=True)
        checks |= {queue: ready.serving(queue).exists() for queue in Queue.values}
    except DatabaseError:
        checks["database"] = False
    healthy = all(checks.values())
    return JsonResponse({"healthy": healthy, **checks}, status=200 if healthy else 503)
