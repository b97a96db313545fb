from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from classification.errors import InputError
from classification.experiment import EVERYTHING
from webapp.accounts.access import Request, Role, allow
from webapp.experiments import services
from webapp.experiments.forms.experiments import ExperimentForm, initial_from
from webapp.experiments.forms.splits import current_versions
from webapp.experiments.models import Experiment
from webapp.experiments.previews import download_preview, split_preview
from webapp.experiments.views.requests import number, submitted


@allow(Role.MEMBER)
def new(request: Request) -> HttpResponse:
    """The page posts itself through htmx on every change, to say what would happen."""
    form = ExperimentForm(request.POST or None, initial=_initial(request.GET))
    preview: dict[str, Any] = {}
    if form.is_valid():
        version, proposal = form.cleaned_data["version"], form.cleaned_data["proposal"]
        try:
            if submitted(request):
                name = form.cleaned_data["name"]
                return redirect(services.submit_proposal(proposal, version, request.user, name))
            preview = split_preview(proposal.on(version.samples())) | download_preview(
                [proposal.recipe]
            )
        except InputError as error:
            form.add_error(None, str(error))
    template = "experiments/new_changes.html" if request.htmx else "experiments/new.html"
    return render(request, template, {"form": form, "preview": preview})


def _initial(query: QueryDict) -> dict[str, Any]:
    if clone := number(query, "clone"):
        return initial_from(
            get_object_or_404(Experiment.objects.exclude(split=EVERYTHING), pk=clone)
        )
    initial: dict[str, Any] = {"recipe": query["recipe"]} if "recipe" in query else {}
    if version := current_versions().filter(dataset=number(query, "dataset")).first():
        initial["version"] = version.pk
    return initial
