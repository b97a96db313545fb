from typing import Any

import numpy as np
from django.http import HttpResponse
from django.shortcuts import render

from classification.errors import InputError
from classification.evaluation.mistakes import recalls, surest_first
from classification.evaluation.paired import Comparison, compare
from classification.evaluation.runs import Run
from classification.evaluation.tables import rankings
from classification.results import Predictions
from webapp import charts
from webapp.accounts.access import Request, Role, allow
from webapp.experiments.gallery import answered_images
from webapp.experiments.listing import series_with
from webapp.experiments.models import Experiment
from webapp.experiments.views.requests import number, numbers

MOST_CLASSES = 30  # in the chart
MOST_IMAGES = 200  # on each side


@allow(Role.VIEWER)
def compare_runs(request: Request) -> HttpResponse:
    series = series_with(numbers(request.GET, "run"))
    try:
        comparisons = compare(series, _predictions)
    except InputError as error:
        return render(request, "experiments/compare.html", {"problem": str(error)})
    shown = comparisons[min(number(request.GET, "pair") or 0, len(comparisons) - 1)]
    context = {"sheets": rankings(series), "comparisons": comparisons, "shown": shown}
    return render(request, "experiments/compare.html", context | _differences(shown))


def _predictions(run: Run) -> Predictions:
    return Experiment(pk=run.id).predictions()


def _differences(pair: Comparison) -> dict[str, Any]:
    experiment = Experiment.objects.get(pk=pair.ahead.first.id)
    classes = experiment.result().classes
    ours, theirs = ([_predictions(run) for run in each.runs] for each in (pair.ahead, pair.behind))
    sides = []
    for series, right, wrong in ((pair.ahead, ours, theirs), (pair.behind, theirs, ours)):
        rows = surest_first(wrong[0], right[0].correct & ~wrong[0].correct)
        images = answered_images(experiment, wrong[0], classes, rows[:MOST_IMAGES])
        sides.append({"series": series, "count": len(rows), "images": images})
    gaps = recalls(ours, len(classes)) - recalls(theirs, len(classes))
    return {"sides": sides, "class_chart": _class_chart(classes, np.nan_to_num(100 * gaps))}


def _class_chart(classes: list[str], gaps: np.ndarray) -> charts.Figure | None:
    largest = [n for n in np.argsort(-abs(gaps), kind="stable")[:MOST_CLASSES] if gaps[n]]
    if not largest:
        return None
    largest.sort(key=lambda n: -gaps[n])
    chart = charts.bars({classes[n]: round(gaps[n], 1) for n in largest}, title="Points of recall")
    chart["data"][0]["marker"] = {
        "color": ["#0f6b6b" if gaps[n] > 0 else "#d9822b" for n in largest]
    }
    return chart
