"""Experiments as the library's tables take them, from one query however many there are."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from classification.evaluation.runs import Run, Scores, Series, gather
from classification.experiment import EVERYTHING
from webapp.experiments.models import Experiment

COLUMNS = (
    *("pk", "name", "method", "settings", "data_name", "data_key", "split", "seed", "state"),
    *("sweep", "sweep__name", "table"),
)


def series_of(experiments: QuerySet[Experiment]) -> list[Series]:
    """Refits are left out, since they have no test images."""
    rows = experiments.exclude(split=EVERYTHING).values_list(*COLUMNS, *Scores._fields)
    return gather(map(_run, rows))


def series_with(ids: Collection[int]) -> list[Series]:
    """These runs, each with its repeats."""
    chosen = Experiment.objects.filter(pk__in=ids)
    relatives = Q(sweep__in=chosen.values("sweep"), method__in=chosen.values("method"))
    found = series_of(Experiment.objects.filter(Q(pk__in=ids) | relatives).order_by("pk"))
    return [series for series in found if any(run.id in ids for run in series.runs)]


def _run(row: tuple) -> Run:
    pk, name, method, *description, sweep, sweep_name, table = row[: len(COLUMNS)]
    settings, data, data_key, split, seed, state = description
    scores = Scores._make(row[len(COLUMNS) :])
    return Run(
        id=pk,
        name=method if sweep else name,
        method=method,
        settings=settings,
        data=data,
        data_key=data_key,
        split=split,
        seed=seed,
        state=state,
        batch=f"sweep {sweep} {table}" if sweep else f"run {pk}",
        scores=None if scores.accuracy is None else scores,
        origin=sweep_name or ("" if method in name else method),
    )
