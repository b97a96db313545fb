from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from webapp.accounts.access import Request, Role, allow
from webapp.classifiers.models import TrainedModel


@allow(Role.VIEWER)
def index(request: Request) -> HttpResponse:
    return render(request, "classifiers/list.html", {"page": TrainedModel.objects.all()})


@allow(Role.VIEWER)
def detail(request: Request, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    return render(request, "classifiers/detail.html", {"model": model})
