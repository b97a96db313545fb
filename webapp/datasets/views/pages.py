"""Looking at data sets."""

from collections.abc import Callable
from functools import partial

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.cache import cache_control

from classification.data.findings import diagnose
from classification.data.sample import Sample
from classification.errors import InputError
from webapp import charts
from webapp.accounts.access import Request, Role, allow
from webapp.datasets import browsing, pictures
from webapp.datasets.exporting import zip_stream
from webapp.datasets.forms import DatasetForm, FilterForm, ImportForm
from webapp.datasets.models import PARTS, Dataset, DatasetVersion, Image, Upload
from webapp.datasets.storage import KEY
from webapp.datasets.views.common import chosen_version, page_context

DATASETS_A_PAGE, IMAGES_A_PAGE, GROUPS_A_PAGE = 24, 96, 30

kept_by_browser = cache_control(private=True, max_age=24 * 3600, immutable=True)


@allow(Role.VIEWER)
def index(request: Request) -> HttpResponse:
    page = Paginator(Dataset.objects.select_related("owner"), DATASETS_A_PAGE).get_page(
        request.GET.get("page")
    )
    versions = [dataset.current for dataset in page]
    context = {
        "page": page,
        "cards": [(version, browsing.covers(version)) for version in versions],
        "uploads": Upload.objects.filter(report__isnull=True, owner=request.user).select_related(
            "job"
        ),
        "form": ImportForm(),
    }
    return render(request, "datasets/list.html", context)


@allow(Role.VIEWER)
def detail(request: Request, pk: int) -> HttpResponse:
    context = page_context(request, pk)
    filters = FilterForm(request.GET)
    images = filters.apply(context["version"])
    context |= {
        "page": Paginator(images, IMAGES_A_PAGE).get_page(request.GET.get("page")),
        "filters": filters,
        "classes": sorted(context["version"].counts.items()),
        "parts": PARTS,
    }
    return render(request, "datasets/images.html", context)


@allow(Role.VIEWER)
def classes(request: Request, pk: int) -> HttpResponse:
    context = page_context(request, pk)
    counts = dict(sorted(context["version"].counts.items()))
    problems, warnings = diagnose(context["version"].samples())
    context |= {
        "counts": counts.items(),
        "chart": charts.bars(counts, title="Images"),
        "problems": problems,
        "warnings": warnings,
    }
    return render(request, "datasets/classes.html", context)


@allow(Role.VIEWER)
def groups(request: Request, pk: int) -> HttpResponse:
    context = page_context(request, pk)
    found = browsing.groups(context["version"])
    page = Paginator(found, GROUPS_A_PAGE).get_page(request.GET.get("page"))
    browsing.fill(context["version"], list(page))
    return render(request, "datasets/groups.html", context | {"page": page, "parts": PARTS})


@allow(Role.VIEWER)
def history(request: Request, pk: int) -> HttpResponse:
    context = page_context(request, pk)
    dataset = context["dataset"]
    versions = dataset.versions.select_related("author").annotate(runs=Count("experiments"))
    context |= {
        "page": Paginator(versions.order_by("-number"), 50).get_page(request.GET.get("page")),
        "uploads": dataset.uploads.defer("report"),
        "form": DatasetForm(instance=dataset),
    }
    return render(request, "datasets/history.html", context)


@allow(Role.VIEWER)
def download(request: Request, pk: int) -> StreamingHttpResponse:
    return zip_response(chosen_version(request, get_object_or_404(Dataset, pk=pk)))


@allow(Role.VIEWER)
@kept_by_browser
def thumbnail(request: Request, key: str) -> HttpResponse:
    return _picture(key, pictures.thumbnail)


@allow(Role.VIEWER)
@kept_by_browser
def image(request: Request, key: str) -> HttpResponse:
    return _picture(key, partial(pictures.jpeg, side=pictures.LARGE))


def zip_response(version: DatasetVersion) -> StreamingHttpResponse:
    name = f"{slugify(version.dataset.name, allow_unicode=True) or 'images'}-v{version.number}.zip"
    response = StreamingHttpResponse(zip_stream(version.samples()), content_type="application/zip")
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


def _picture(key: str, draw: Callable[[Sample], bytes]) -> HttpResponse:
    found = Image.objects.filter(key=key).first() if KEY.fullmatch(key) else None
    if found is None:
        raise Http404
    try:
        return HttpResponse(draw(found.sample()), content_type="image/jpeg")
    except InputError as error:
        raise Http404(error) from error
