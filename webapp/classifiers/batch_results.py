"""What comes out of a batch: scores, a table, and the images sorted into folders."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np
from django.db.models import Count, F

from classification.evaluation.metrics import balanced_accuracy, class_scores, confusion_matrix
from classification.files import home
from classification.results import ClassScore
from webapp.classifiers.models import Batch, Prediction, PredictionQuerySet

COLUMNS = ("label", "probability", "unfamiliar", "needs_review", "error", "truth", "trained_on")
SHOWS = {
    "all": "All",
    "review": "For review",
    "unfamiliar": "Unfamiliar",
    "wrong": "Wrong",
    "unreadable": "Unreadable",
}
ORDERS = {"name": "position", "unsure": "probability", "sure": "-probability"}


def selected(
    batch: Batch, show: str = "all", label: str = "", order: str = "name"
) -> PredictionQuerySet:
    rows = Prediction.objects.filter(batch=batch).prefetch_related("model")
    rows = {
        "review": rows.for_review(),
        "unfamiliar": rows.filter(unfamiliar=True),
        "wrong": rows.filter(error="", truth__in=batch.model.classes).exclude(truth=F("label")),
        "unreadable": rows.exclude(error=""),
    }.get(show, rows)
    rows = rows.filter(label=label) if label else rows
    return rows.order_by(ORDERS.get(order, "position"), "position")


def counts(batch: Batch) -> list[tuple[str, str, int]]:
    """Each selection's name, title and size."""
    return [(show, title, selected(batch, show).count()) for show, title in SHOWS.items()]


class Score(NamedTuple):
    n_images: int
    accuracy: float
    balanced_accuracy: float
    per_class: list[ClassScore]


@dataclass(frozen=True)
class Scores:
    """Images that the model was trained on are scored apart, since it knows their answers."""

    new: Score | None
    trained_on: Score | None
    unknown_labels: list[tuple[str, int]]  # that are no class of the model, with their images


def scores(batch: Batch) -> Scores:
    numbers = {label: number for number, label in enumerate(batch.model.classes)}
    labelled = batch.predictions.filter(error="").exclude(truth="").order_by()
    pairs: dict[bool, list[tuple[int, int]]] = {False: [], True: []}
    unknown: Counter[str] = Counter()
    tallied = labelled.values_list("truth", "label", "trained_on").annotate(Count("pk"))
    for truth, label, trained_on, images in tallied:
        if truth in numbers:
            pairs[trained_on] += [(numbers[truth], numbers[label])] * images
        else:
            unknown[truth] += images
    new, known = (_score(pairs[seen], batch.model.classes) for seen in (False, True))
    return Scores(new, known, unknown.most_common())


def table(batch: Batch) -> Iterator[list[object]]:
    yield ["file", *COLUMNS]
    for row in selected(batch).defer("ranking", "similar", "evidence").iterator(2000):
        yield [_tile_name(row), *(getattr(row, column) for column in COLUMNS)]


def sorted_zip(batch: Batch) -> IO[bytes]:
    """A folder for each answer. Those for review lie under _review, the rest under _unreadable."""
    file = TemporaryFile(dir=home())  # noqa: SIM115 (the response closes it)
    taken: Counter[str] = Counter()
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        for row in selected(batch).exclude(file="").iterator(2000):
            if not row.path.exists():  # its data set has been deleted
                continue
            name = _unused(_place(row), taken)
            if row.tile:
                with archive.open(name, "w") as entry:
                    row.image().save(entry, "PNG")
            else:
                archive.write(row.path, name)
    file.seek(0)
    return file


def _score(pairs: list[tuple[int, int]], classes: list[str]) -> Score | None:
    if not pairs:
        return None
    targets, answers = np.array(pairs).T
    per_class = class_scores(confusion_matrix(targets, answers, len(classes)), classes)
    accuracy = float(np.mean(targets == answers))
    present = [score for score in per_class if score.support]
    return Score(len(pairs), accuracy, balanced_accuracy(targets, answers), present)


def _tile_name(row: Prediction) -> str:
    return f"{row.name}-{row.tile[0]}-{row.tile[1]}.png" if row.tile else row.name


def _place(row: Prediction) -> PurePosixPath:
    folders = ["_unreadable"] if row.error else ["_review"] * row.needs_review + [row.label]
    return PurePosixPath(*map(_portable, [*folders, _tile_name(row).rpartition("/")[2]]))


def _portable(name: str) -> str:
    """One step of a path on any system, which can never lead out of the archive's folder."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]|^\.|[. ]$', "_", name[-200:]) or "_"


def _unused(path: PurePosixPath, taken: Counter[str]) -> str:
    while taken[key := str(path).casefold()]:
        taken[key] += 1
        path = path.with_stem(f"{path.stem} ({taken[key]})")
    taken[key] = 1
    return str(path)
