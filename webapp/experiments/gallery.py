"""Test images with what a run answered for them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from classification.results import Predictions
from webapp.experiments.models import Experiment


class AnsweredImage(NamedTuple):
    key: str
    name: str
    label: str
    answer: str
    probability: float
    unfamiliar: bool
    label_now: str | None  # in the data set's latest version; None if it is no longer there


def answered_images(
    experiment: Experiment, predictions: Predictions, classes: Sequence[str], rows: Iterable[int]
) -> list[AnsweredImage]:
    rows = list(rows)
    labels_now = _labels_now(experiment, [predictions.keys[row] for row in rows])
    images = []
    for row in rows:
        key, label = predictions.keys[row], classes[predictions.targets[row]]
        now = labels_now.get(key, [])
        images.append(
            AnsweredImage(
                key=key,
                name=predictions.names[row],
                label=label,
                answer=classes[predictions.answers[row]],
                probability=float(predictions.top_probabilities[row, 0]),
                unfamiliar=bool(predictions.unfamiliar[row]),
                label_now=label if label in now else next(iter(now), None),
            )
        )
    return images


def _labels_now(experiment: Experiment, keys: Sequence[str]) -> dict[str, list[str]]:
    """Copies of one image may bear different labels."""
    labels: dict[str, list[str]] = {}
    if experiment.version:
        images = experiment.version.dataset.current.images.filter(key__in=keys)
        for key, label in images.values_list("key", "label"):
            labels.setdefault(key, []).append(label)
    return labels
