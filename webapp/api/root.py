"""Joins the routes, and gives every error one shape: `{"detail": ...}`."""

from collections.abc import Callable
from importlib.metadata import version

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger

from classification.errors import InputError
from webapp.accounts.access import Role, allow
from webapp.api.access import VIEWERS
from webapp.api.routes import batches, datasets, experiments, jobs, models, recipes
from webapp.classifiers.asking import UnavailableError

STATUSES = {InputError: 400, SuspiciousOperation: 400, PermissionDenied: 403, UnavailableError: 503}

api = NinjaAPI(
    title="Sightbench",
    version=version("sightbench"),
    description="Send `Authorization: Bearer TOKEN`, with one of [your tokens](/api/tokens/).",
    urls_namespace="api",
    auth=VIEWERS,
    docs=Swagger({"validatorUrl": None}),  # which would show the schema to another host
    docs_decorator=allow(Role.VIEWER),
)


def _refusal(status: int) -> Callable[[HttpRequest, object], HttpResponse]:
    return lambda request, error: api.create_response(
        request, {"detail": str(error)}, status=status
    )


for module in (datasets, recipes, experiments, jobs, models, batches):
    api.add_router("", module.router)
for error_type, status in STATUSES.items():
    api.add_exception_handler(error_type, _refusal(status))
