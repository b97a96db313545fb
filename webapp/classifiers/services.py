"""Keeping, changing and handing out models, for the pages, the API and the admin alike."""

import shutil
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from django.utils.text import Truncator

from classification.data.listing import clean_text
from classification.data.wording import listed
from classification.errors import InputError
from classification.files import PARTIAL, home, written
from classification.model_check import MODEL_SIZE, check_model
from classification.model_file import SUFFIX, ModelInfo, export
from webapp.accounts.models import User
from webapp.classifiers.models import TrainedModel
from webapp.experiments.models import Experiment


def keep_model(experiment: Experiment, file: Path) -> TrainedModel:
    """Copy a finished experiment's model out of the cache."""
    tested_by = experiment if experiment.scored else experiment.refit_of
    model = TrainedModel(
        name=experiment.name,
        owner=experiment.owner,
        size=file.stat().st_size,
        classes=ModelInfo.read(file).classes,
        method=experiment.method,
        data_name=experiment.data_name,
        dataset=experiment.version.dataset if experiment.version else None,
        experiment=experiment,
        tested_by=tested_by,
        score=tested_by and _score(tested_by, refit=tested_by != experiment),
    )
    with written(model.path) as copy:
        shutil.copyfile(file, copy)
    model.save()
    return model


def import_model(file: UploadedFile, *, owner: User, name: str = "") -> TrainedModel:
    MODEL_SIZE.check(file.size or 0, "The model file")
    with TemporaryDirectory(dir=home(), prefix=".", suffix=PARTIAL) as folder:
        received = Path(folder) / "The file"  # as messages about it will begin
        save_upload(file, received)
        info = check_model(received)
        if [clean_text(label) for label in dict.fromkeys(info.classes)] != info.classes:
            raise InputError("The file is damaged: its class names are not valid")
        model = TrainedModel(
            name=Truncator(clean_text(name or str(file.name).removesuffix(SUFFIX))).chars(200),
            owner=owner,
            size=received.stat().st_size,
            classes=info.classes,
            threshold=info.threshold,
            good_classes=[label for label in info.classes if label in info.good_classes],
        )
        model.folder.mkdir(parents=True)
        received.rename(model.path)
    model.save()
    return model


def exported(model: TrainedModel, *, with_weights: bool = False) -> IO[bytes]:
    """The model as one file, open and already unlinked."""
    with TemporaryDirectory(dir=home(), prefix=".", suffix=PARTIAL) as folder:
        target = Path(folder) / model.path.name
        review = {"threshold": model.threshold, "good_classes": model.good_classes}
        export(model.path, target, with_weights=with_weights, store=None, **review)
        return target.open("rb")


def set_review(
    model: TrainedModel, *, threshold: float | None, good_classes: Collection[str] = ()
) -> None:
    if unknown := sorted(set(good_classes) - set(model.classes)):
        raise InputError(f"The model has no class {listed(unknown)}.")
    model.threshold = threshold or None
    model.good_classes = [label for label in model.classes if label in good_classes]
    model.save(update_fields=["threshold", "good_classes"])


def save_upload(file: UploadedFile, path: Path) -> None:
    with written(path) as temporary, temporary.open("wb") as target:
        target.writelines(file.chunks())


def _score(run: Experiment, *, refit: bool) -> dict[str, Any]:
    plain = run.accuracy, run.accuracy_low, run.accuracy_high
    balanced = run.balanced_accuracy, run.balanced_low, run.balanced_high
    value, low, high = balanced if run.unbalanced else plain
    return {
        "balanced": run.unbalanced,
        "value": value,
        "low": low,
        "high": high,
        "n_test": run.n_test,
        "split": run.split,
        "optimistic": run.optimistic,
        "warnings": run.warnings,
        "experiment": run.name,
        "refit": refit,
    }
