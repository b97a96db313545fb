"""The tasks of the `classify` queue."""

from contextlib import suppress
from importlib import import_module

from django.conf import settings

from classification.errors import InputError
from classification.runtime import Runtime
from classification.store import Store
from webapp.classifiers import answering, asking
from webapp.classifiers.models import TrainedModel
from workers.app import app, device

import_module("classification.model")  # now, so that no user waits for torch to load

models = answering.WarmModels(Runtime(Store(), device()), settings.WARM_LIMIT)


@app.task(name=asking.CLASSIFY)
def classify() -> None:
    """Answer all that wait. The message names no image, so a duplicate does no harm."""
    answering.answer_waiting(models)


@app.task(name=asking.EXPLAIN)
def explain(prediction_id: int) -> None:
    answering.record_evidence(prediction_id, models)


@app.task(name=asking.WARM)
def warm(model_id: int) -> None:
    with suppress(InputError, TrainedModel.DoesNotExist):  # the first answer will say why
        models[TrainedModel.objects.get(pk=model_id)]
