"""The worker's side of `asking`."""

import gc
import logging
import time
from collections import OrderedDict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classification.errors import InputError
from classification.evidence import find_evidence
from classification.progress import Progress
from classification.runtime import Runtime
from webapp.classifiers.models import Prediction, TrainedModel
from webapp.jobs.running import explain

if TYPE_CHECKING:
    from classification.model import Answer, Model

logger = logging.getLogger(__name__)


class WarmModels:
    """The most recently used models that fit in `limit` bytes, and always the last."""

    def __init__(self, runtime: Runtime, limit: int) -> None:
        self.runtime, self.limit = runtime, limit
        self.loaded: OrderedDict[Path, Model] = OrderedDict()

    @property
    def nbytes(self) -> int:
        return sum(model.nbytes for model in self.loaded.values())

    def __getitem__(self, trained: TrainedModel) -> Model:
        from classification.model import Model  # torch, which the web process must not load

        if trained.path not in self.loaded:
            self.loaded[trained.path] = Model(trained.path, self.runtime)
            while self.nbytes > self.limit and len(self.loaded) > 1:
                self.loaded.popitem(last=False)
                gc.collect()  # networks refer to themselves through their hooks
        self.loaded.move_to_end(trained.path)
        return self.loaded[trained.path]


def answer_waiting(models: WarmModels) -> None:
    """One image at a time, so that no answer depends on who else was asking."""
    waiting = Prediction.objects.filter(state=Prediction.State.WAITING)
    while prediction := waiting.select_related("model").order_by("pk").first():
        if waiting.filter(pk=prediction.pk).update(state=Prediction.State.TAKEN):
            fields = _answer(prediction, models)
            Prediction.objects.filter(pk=prediction.pk).update(**fields)


def record_evidence(prediction_id: int, models: WarmModels) -> None:
    row = Prediction.objects.filter(pk=prediction_id, evidence__isnull=True)
    if prediction := row.select_related("model").first():
        try:
            image = prediction.image() if prediction.tile else prediction.path
            evidence = find_evidence(models[prediction.model], image, _GivingWay(models))
            row.update(evidence=evidence.model_dump(mode="json"))
        except Exception as error:
            row.update(evidence={"error": _reason(error)})


def answer_fields(answer: Answer, *, most_classes: int | None = None) -> dict[str, Any]:
    """The columns of a prediction that hold this answer."""
    return {
        "state": Prediction.State.ANSWERED,
        "label": answer.label or "",
        "probability": answer.probability,
        "ranking": list(answer.probabilities.items())[:most_classes],
        "unfamiliar": answer.unfamiliar,
        "similar": answer.similar,
        "error": answer.error,
    }


class _GivingWay(Progress):
    """Evidence takes dozens of passes, between which waiting images get their answers."""

    def __init__(self, models: WarmModels) -> None:
        self.models = models

    def update(self, fraction: float) -> None:
        answer_waiting(self.models)


def _answer(prediction: Prediction, models: WarmModels) -> dict[str, Any]:
    try:
        model = models[prediction.model]
        started = time.perf_counter()
        (answer,) = model.predict(prediction.path)
        return answer_fields(answer) | {"seconds": time.perf_counter() - started}
    except Exception as error:
        return {"state": Prediction.State.ANSWERED, "error": _reason(error)}


def _reason(error: Exception) -> str:
    if not isinstance(error, InputError):
        logger.exception("A model failed")
    return explain(error).replace("job’s log", "worker’s output")
