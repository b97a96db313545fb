"""Putting questions to the `classify` worker, which answers through the database."""

import time
import uuid
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils import timezone

from classification.data import limits
from classification.data.listing import clean_text
from classification.errors import InputError
from classification.files import home
from webapp.accounts.models import User
from webapp.classifiers.models import PATIENCE, Prediction, TrainedModel, is_overdue
from webapp.classifiers.services import save_upload
from webapp.jobs import broker
from webapp.jobs.models import Queue, Worker

CLASSIFY, EXPLAIN, WARM = "workers.classify", "workers.explain", "workers.warm"
MOST_IMAGES = 32  # in one request; more would keep everybody else waiting
SHORTEST_PAUSE, LONGEST_PAUSE = 0.004, 0.04  # seconds between looks at the database
NO_WORKER = "No classify worker is running. An admin can start one with `sightbench worker`."
NO_ANSWER = "The classify worker gave no answer. It may have run out of memory; try again."
OUTAGES = (NO_WORKER, NO_ANSWER)


class UnavailableError(InputError):
    """The request is sound, but nothing can answer it now."""


def has_worker() -> bool:
    return Worker.objects.serving(Queue.CLASSIFY).exists()


def classify(
    model: TrainedModel,
    files: Sequence[UploadedFile],
    *,
    owner: User,
    wait: float = PATIENCE.total_seconds(),
) -> list[Prediction]:
    """One prediction a file, in order. Those not answered in `wait` seconds are still pending."""
    if not 1 <= len(files) <= MOST_IMAGES:
        raise InputError(f"Send from 1 to {MOST_IMAGES} images at a time, or start a batch.")
    _require_worker()
    asked = Prediction.objects.bulk_create([_prediction(model, file, owner) for file in files])
    rows = model.predictions.filter(pk__in=[prediction.pk for prediction in asked])
    try:
        _send(CLASSIFY)
    except UnavailableError:
        forget(rows)
        raise
    _wait_for(rows, wait)
    return [settled(prediction) for prediction in rows.order_by("pk")]


def settled(prediction: Prediction) -> Prediction:
    """The prediction, with an error in place of any answer that will never come."""
    row = Prediction.objects.filter(pk=prediction.pk)
    if prediction.is_pending and (reason := _why_hopeless(is_overdue(prediction.created_at))):
        _pending(row).update(state=Prediction.State.ANSWERED, error=reason)
        prediction.refresh_from_db()
    asked_at = None if prediction.evidence else prediction.evidence_asked_at
    if asked_at and (reason := _why_hopeless(is_overdue(asked_at))):
        row.filter(evidence__isnull=True).update(evidence={"error": reason})
        prediction.refresh_from_db()
    return prediction


def ask_for_evidence(prediction: Prediction) -> None:
    """Asking again does nothing, unless the last try failed."""
    if prediction.evidence_asked_at and "error" not in (prediction.evidence or {}):
        return
    _require_worker()
    prediction.evidence, prediction.evidence_asked_at = None, timezone.now()
    prediction.save(update_fields=["evidence", "evidence_asked_at"])
    try:
        _send(EXPLAIN, prediction_id=prediction.pk)
    except UnavailableError as error:
        prediction.evidence = {"error": str(error)}
        prediction.save(update_fields=["evidence"])


def warm(model: TrainedModel) -> None:
    """Have the model loaded while its user is still choosing an image."""
    if has_worker():
        broker.send(WARM, Queue.CLASSIFY, expires=10, model_id=model.pk)


def prune() -> None:
    """Forget old single predictions. A batch's stay until it is deleted."""
    single = Prediction.objects.filter(batch=None)
    forget(single.filter(created_at__lt=timezone.now() - timedelta(settings.PREDICTION_DAYS)))
    if first_too_many := single[settings.PREDICTIONS_KEPT :].first():
        forget(single.filter(pk__lte=first_too_many.pk, state=Prediction.State.ANSWERED))


def forget(predictions: QuerySet[Prediction]) -> None:
    """Delete them, and the images that only they own."""
    for file in predictions.filter(batch=None).values_list("file", flat=True):
        (home() / file).unlink(missing_ok=True)
    predictions.delete()


def _prediction(model: TrainedModel, file: UploadedFile, owner: User) -> Prediction:
    limits.FILE_SIZE.check(file.size or 0, "The image")
    path = model.folder / "images" / uuid.uuid4().hex
    save_upload(file, path)
    name = clean_text(str(file.name))
    return Prediction(model=model, owner=owner, name=name, file=path.relative_to(home()).as_posix())


def _wait_for(predictions: QuerySet[Prediction], seconds: float) -> None:
    started = checked = time.monotonic()
    pending = _pending(predictions)
    while (waited := time.monotonic() - started) < seconds:
        # A long wait means a busy machine, which many eager clients would make busier.
        time.sleep(min(max(waited / 10, SHORTEST_PAUSE), LONGEST_PAUSE))
        if not pending.exists():
            return
        if time.monotonic() - checked > 1:
            checked = time.monotonic()
            if not has_worker():
                return


def _pending(predictions: QuerySet[Prediction]) -> QuerySet[Prediction]:
    return predictions.exclude(state=Prediction.State.ANSWERED)


def _why_hopeless(overdue: bool) -> str:
    return NO_WORKER if not has_worker() else NO_ANSWER if overdue else ""


def _require_worker() -> None:
    if not has_worker():
        raise UnavailableError(NO_WORKER)


def _send(task: str, **arguments: int) -> None:
    if not broker.send(task, Queue.CLASSIFY, expires=PATIENCE.total_seconds(), **arguments):
        raise UnavailableError("The message broker is out of reach. Try again in a moment.")
