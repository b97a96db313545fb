from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from classification import recipe
from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.experiments.forms.configs import Builder, NameForm
from webapp.experiments.forms.recipes import Choices
from webapp.experiments.models import FeatureConfig
from webapp.experiments.views.requests import submitted


@allow(Role.VIEWER)
def index(request: Request) -> HttpResponse:
    configs = FeatureConfig.objects.select_related("owner")
    return render(request, "experiments/configs.html", {"configs": configs})


@allow(Role.MEMBER)
def new(request: Request) -> HttpResponse:
    copied = Choices().by_key.get(request.GET.get("from", ""))
    start = copied.recipe.features if copied and isinstance(copied.recipe, recipe.Recipe) else None
    return _build(request, FeatureConfig(owner=request.user), start)


@allow_owner(FeatureConfig)
def edit(request: Request, config: FeatureConfig) -> HttpResponse:
    return _build(request, config, config.recipe.features)


@allow_owner(FeatureConfig)
@require_POST
def delete(request: Request, config: FeatureConfig) -> HttpResponse:
    config.delete()
    messages.success(request, f"Deleted {config}.")
    return redirect("experiments:configs")


def _build(
    request: Request, config: FeatureConfig, start: recipe.FeatureConfig | None
) -> HttpResponse:
    builder = Builder(request.POST or None, start)
    form = NameForm(request.POST if submitted(request) else None, instance=config)
    if builder.features:
        config.features = builder.features
        if form.is_valid():
            form.save()
            messages.success(request, f"Saved {config}.")
            return redirect(config)
    template = "builder.html" if request.htmx else "config.html"
    return render(request, f"experiments/{template}", {"builder": builder, "form": form})
