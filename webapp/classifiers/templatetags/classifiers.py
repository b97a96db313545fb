from django import template
from django.urls import reverse

from webapp.classifiers import asking
from webapp.datasets.storage import KEY, image_path, split_key

register = template.Library()


@register.simple_tag
def worker_problem() -> str:
    return "" if asking.has_worker() else asking.NO_WORKER


@register.filter
def training_thumbnail(key: str) -> str:
    """Empty if the image is not here: a model outlives its data set, and may come from afar."""
    present = KEY.fullmatch(key) and image_path(split_key(key)[0]).exists()
    return reverse("datasets:thumbnail", args=[key]) if present else ""


@register.filter
def chance(probability: float) -> str:
    """Rounding must not claim certainty."""
    if not 0.001 <= probability <= 0.999:
        return ">99.9%" if probability > 0.5 else "<0.1%"
    return f"{probability:.1%}"


@register.filter
def points_above(probability: float, other: float) -> str:
    return f"{round(100 * (probability - other), 1) + 0:+.1f}".replace("-", "−")
