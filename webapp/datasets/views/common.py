"""What the views of a data set share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from classification.errors import InputError
from webapp.accounts.access import Request
from webapp.datasets.models import Dataset, DatasetVersion


def chosen_version(request: Request, dataset: Dataset) -> DatasetVersion:
    """The version that the address names, or the current one."""
    number = request.GET.get("version")
    if not number:
        return dataset.current
    if not number.isdecimal() or len(number) > 9:
        raise Http404
    return get_object_or_404(dataset.versions, number=number)


def page_context(request: Request, pk: int) -> dict[str, Any]:
    """What the header above each of a data set's tabs needs."""
    dataset = get_object_or_404(Dataset, pk=pk)
    version = chosen_version(request, dataset)
    is_current = version == dataset.current
    return {
        "dataset": dataset,
        "version": version,
        "is_current": is_current,
        "editable": is_current and request.user.is_member and request.user.manages(dataset),
        "at_version": "" if is_current else f"version={version.number}",
    }


@contextmanager
def refusals_shown(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        messages.error(request, f"{error}.")


def announce(request: HttpRequest, version: DatasetVersion) -> None:
    messages.success(request, f"{version.summary}. That made version {version.number}.")
