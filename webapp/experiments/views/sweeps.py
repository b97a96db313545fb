from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from classification.errors import InputError
from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.experiments import services
from webapp.experiments.forms.splits import current_versions
from webapp.experiments.forms.sweeps import SweepForm
from webapp.experiments.forms.tables import TableForm
from webapp.experiments.models import Sweep
from webapp.experiments.previews import sweep_preview
from webapp.experiments.views import studies
from webapp.experiments.views.requests import submitted
from webapp.experiments.views.tables import EXPORTS, exported, paged, sweep_status
from webapp.jobs.models import ACTIVE, State


@allow(Role.VIEWER)
def index(request: Request) -> HttpResponse:
    sweeps = Sweep.objects.select_related("owner").annotate(
        n_runs=Count("experiments"),
        n_done=Count("experiments", filter=Q(experiments__state=State.DONE)),
        n_failed=Count("experiments", filter=Q(experiments__state=State.FAILED)),
        n_active=Count("experiments", filter=Q(experiments__state__in=ACTIVE)),
    )
    page = Paginator(sweeps.order_by("-pk"), 50).get_page(request.GET.get("page"))
    return render(request, "experiments/sweeps.html", {"page": page})


@allow(Role.MEMBER)
def new(request: Request) -> HttpResponse:
    form = SweepForm(request.POST or None, initial={"versions": current_versions()[:1]})
    preview: dict[str, Any] = {}
    if form.is_valid():
        versions, proposals = list(form.cleaned_data["versions"]), form.cleaned_data["proposals"]
        try:
            if submitted(request):
                sweep = Sweep(name=form.chosen_name, owner=request.user)
                return redirect(
                    services.submit_sweep(sweep, versions=versions, proposals=proposals)
                )
            preview = sweep_preview(services.sweep_runs(versions, proposals))
        except InputError as error:
            form.add_error(None, str(error))
    template = "sweep_changes.html" if request.htmx else "new_sweep.html"
    return render(request, f"experiments/{template}", {"form": form, "preview": preview})


@allow(Role.VIEWER)
def detail(request: Request, pk: int) -> HttpResponseBase:
    sweep = get_object_or_404(Sweep, pk=pk)
    if sweep.study:
        return studies.results(request, sweep)
    form = TableForm(request.GET, sweep.experiments.order_by("pk"))
    if request.GET.get("export") in EXPORTS:
        return exported(form.sheets(), request.GET["export"], sweep.name)
    context = {"form": form, **paged(request, form.sheets()), **sweep_status(sweep)}
    return render(request, "experiments/sweep.html", context)


@allow_owner(Sweep)
@require_POST
def cancel(request: Request, sweep: Sweep) -> HttpResponse:
    services.cancel_sweep(sweep)
    return redirect(sweep)


@allow_owner(Sweep)
@require_POST
def retry(request: Request, sweep: Sweep) -> HttpResponse:
    services.retry_sweep(sweep)
    return redirect(sweep)


@allow_owner(Sweep)
@require_POST
def delete(request: Request, sweep: Sweep) -> HttpResponse:
    sweep.delete()
    messages.success(request, f"Deleted {sweep}.")
    return redirect("experiments:sweeps")
