"""The step that meets the test images."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor

from classification import saved
from classification.base import under
from classification.devices import describe_device
from classification.evaluation import metrics
from classification.learning.head import Head, Verdicts
from classification.model_file import ModelInfo
from classification.results import Result
from classification.runtime import Runtime
from classification.steps import Evaluate, Examination
from classification.working_set import ROWS_AT_ONCE

TOP = 5
UNBALANCED = 1.5  # the largest class to the smallest


def evaluate(step: Evaluate, runtime: Runtime) -> tuple[dict[str, Any], dict[str, Tensor]]:
    samples = [sample for examination in step.examinations for sample in examination.samples]
    kept = ModelInfo.model_validate(saved.load(runtime.store, step.examinations[0].model)[0])
    classes = sorted({*kept.classes, *(sample.label for sample in samples)})
    started = time.perf_counter()
    parts = [
        part
        for examination in runtime.progress.track(step.examinations)
        for part in _answer(examination, classes, runtime, leave_one_out=step.split == "loo")
    ]
    judging_seconds = (time.perf_counter() - started) / len(samples)
    arrays = {name: torch.cat([part[name] for part in parts]).cpu() for name in parts[0]}
    numbers = {label: number for number, label in enumerate(classes)}
    targets = np.array([numbers[sample.label] for sample in samples])
    groups = np.array([int(sample.group) for sample in samples])
    top = arrays["top_classes"].numpy()
    plain = arrays.pop("without_context").numpy()
    confusion = metrics.confusion_matrix(targets, top[:, 0], len(classes))
    per_class = metrics.class_scores(confusion, classes)
    supports = [score.support for score in per_class if score.support]
    interval, balanced_interval = metrics.intervals(targets, top[:, 0], groups)
    result = Result(
        accuracy=np.mean(top[:, 0] == targets),
        balanced_accuracy=metrics.balanced_accuracy(targets, top[:, 0]),
        macro_f1=np.mean([score.f1 for score in per_class if score.f1 is not None]),
        top5_accuracy=np.mean((top == targets[:, None]).any(1)),
        interval=interval,
        balanced_interval=balanced_interval,
        majority_accuracy=max(Counter(targets).values()) / len(targets),
        unbalanced=max(supports) > UNBALANCED * min(supports),
        accuracy_without_context=np.mean(plain == targets) if kept.recipe.context else None,
        n_train=kept.n_train,
        n_test=len(samples),
        n_features=kept.n_features,
        classes=classes,
        per_class=per_class,
        confusion=confusion.tolist(),
        split=step.split,
        optimistic=step.split == "loo",
        warnings=step.warnings,
        training_seconds=step.training_seconds,
        seconds_per_image=step.seconds_per_image + judging_seconds,
        device=describe_device(runtime.device),
        candidates=step.candidates,
    )
    manifest = {
        "result": result.model_dump(mode="json"),
        "keys": [sample.key for sample in samples],
        "names": [sample.name for sample in samples],
    }
    return manifest, arrays | {"targets": torch.tensor(targets), "groups": torch.tensor(groups)}


def _answer(
    examination: Examination, classes: list[str], runtime: Runtime, *, leave_one_out: bool
) -> Iterator[dict[str, Tensor]]:
    """The stored model's answers, a block at a time, with its classes matched by name."""
    manifest, state = saved.load(runtime.store, examination.model)
    info = ModelInfo.model_validate(manifest)
    numbers = torch.tensor([classes.index(label) for label in info.classes])
    for verdicts in _verdicts(examination, info, state, runtime, leave_one_out=leave_one_out):
        probabilities = torch.zeros(len(verdicts.probabilities), len(classes))
        probabilities[:, numbers] = verdicts.probabilities.cpu()
        ranked = probabilities.sort(descending=True, stable=True)
        yield {
            "top_classes": ranked.indices[:, :TOP],
            "top_probabilities": ranked.values[:, :TOP],
            "unfamiliar": verdicts.unfamiliar,
            "without_context": numbers[verdicts.without_context.argmax(1).cpu()],
        }


def _verdicts(
    examination: Examination,
    info: ModelInfo,
    state: dict[str, Tensor],
    runtime: Runtime,
    *,
    leave_one_out: bool,
) -> Iterator[Verdicts]:
    if leave_one_out:  # the model's own validation was exactly that, over the same images
        answers = state["validation/probabilities"]
        yield Verdicts(
            answers, answers, torch.zeros(len(answers), dtype=torch.bool), answers[:, :0]
        )
        return
    head = Head(info.recipe, runtime).load_state(under("head", state))
    keys = [sample.key for sample in examination.samples]
    for some in batched(keys, ROWS_AT_ONCE):
        yield head.judge(saved.load_features(examination.taps, some, runtime))
