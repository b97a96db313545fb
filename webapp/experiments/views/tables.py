"""The accuracy table, as a page or as a file."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Min
from django.http.response import HttpResponseBase
from django.shortcuts import render

from classification.evaluation.exports import document, spreadsheet
from classification.evaluation.tables import Sheet
from webapp.accounts.access import Request, Role, allow
from webapp.downloads import csv_download, download
from webapp.experiments.forms.tables import TableForm
from webapp.experiments.models import Experiment, Sweep
from webapp.jobs.models import ACTIVE, State

LINES_A_PAGE = 100
EXPORTS = {"csv": "csv", "markdown": "md", "latex": "tex"}  # with their files' endings


@allow(Role.VIEWER)
def all_runs(request: Request) -> HttpResponseBase:
    form = TableForm(request.GET, Experiment.objects.all())
    if request.GET.get("export") in EXPORTS:
        return exported(form.sheets(), request.GET["export"], "accuracy")
    live = any(run.state in ACTIVE for series in form.series for run in series.runs)
    context = {"form": form, "live": live, **paged(request, form.sheets())}
    return render(request, "experiments/list.html", context)


def exported(sheets: Sequence[Sheet], form: str, name: str) -> HttpResponseBase:
    name = f"{name}.{EXPORTS[form]}"
    if form == "csv":
        return csv_download(spreadsheet(sheets), name)
    return download(io.BytesIO(document(sheets, form).encode()), name)


def paged(request: Request, sheets: Sequence[Sheet]) -> dict[str, Any]:
    """The sheets, cut to the lines of the page that was asked for."""
    lines = [(number, line) for number, sheet in enumerate(sheets) for line in sheet.lines]
    page = Paginator(lines, LINES_A_PAGE).get_page(request.GET.get("page"))
    shown = [
        replace(sheets[number], lines=[line for _, line in numbered])
        for number, numbered in groupby(page, key=lambda item: item[0])
    ]
    return {"page": page, "sheets": shown}


def sweep_status(sweep: Sweep) -> dict[str, Any]:
    runs = sweep.experiments.order_by()
    states = Counter(dict(runs.values_list("state").annotate(Count("pk"))))
    failed = runs.filter(state=State.FAILED).values("error")
    active = sum(states[state] for state in ACTIVE)
    return {
        "sweep": sweep,
        "states": {state: states[state] for state in State.values if states[state]},
        "live": active > 0,
        "progress": 1 - active / max(1, states.total()),
        "failures": failed.annotate(count=Count("pk"), first=Min("pk"))[:5],
    }
