from typing import Any

from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from classification.errors import InputError
from classification.evaluation.studies import Study, side_by_side, study, study_names
from webapp.accounts.access import Request, Role, allow
from webapp.experiments import services
from webapp.experiments.forms.sweeps import StudyForm
from webapp.experiments.listing import series_of
from webapp.experiments.models import Sweep
from webapp.experiments.previews import sweep_preview
from webapp.experiments.views.requests import submitted
from webapp.experiments.views.tables import EXPORTS, exported, sweep_status


@allow(Role.VIEWER)
def index(request: Request) -> HttpResponse:
    sweeps = list(Sweep.objects.exclude(study=""))
    studies = [(study(name), [s for s in sweeps if s.study == name][:3]) for name in study_names()]
    return render(request, "experiments/studies.html", {"studies": studies})


@allow(Role.MEMBER)
def start(request: Request, name: str) -> HttpResponse:
    if name not in study_names():
        raise Http404
    chosen = study(name)
    form = StudyForm(chosen, request.POST or None)
    preview: dict[str, Any] = {}
    if form.is_valid():
        version, tables, setup = (form.cleaned_data[key] for key in ("version", "tables", "setup"))
        try:
            if submitted(request):
                return redirect(
                    services.submit_study(
                        chosen, owner=request.user, version=version, tables=tables, setup=setup
                    )
                )
            preview = sweep_preview(services.sweep_runs([version], form.cleaned_data["proposals"]))
            preview["benchmark"] = chosen.benchmarks.get(setup.benchmark)
            preview["n_runs"] = sum(chosen.tables[table].n_runs for table in chosen.choose(tables))
        except InputError as error:
            form.add_error(None, str(error))
    template = "study_preview.html" if request.htmx else "new_study.html"
    context = {"study": chosen, "form": form, "preview": preview}
    return render(request, f"experiments/{template}", context)


def results(request: Request, sweep: Sweep) -> HttpResponseBase:
    """The page of a sweep that a study started."""
    chosen = study(sweep.study)
    parts = [_part(chosen, sweep, name) for name in sweep.tables]
    if request.GET.get("export") in EXPORTS:
        sheets = [sheet for part in parts for sheet in part["sheets"]]
        return exported(sheets, request.GET["export"], sweep.name)
    context = {"study": chosen, "parts": parts, "benchmark": chosen.benchmarks.get(sweep.benchmark)}
    return render(request, "experiments/study.html", context | sweep_status(sweep))


def _part(chosen: Study, sweep: Sweep, name: str) -> dict[str, Any]:
    table, runs = chosen.tables[name], sweep.experiments.filter(table=name).order_by("pk")
    fitted = runs.exclude(model=None).select_related("model") if table.exhibits else []
    shown = {run.proposal.title: run.model.info.exhibits for run in fitted}
    return {
        "table": table,
        "sheets": chosen.sheets(name, series_of(runs), sweep.benchmark),
        "exhibits": side_by_side(shown),
    }
