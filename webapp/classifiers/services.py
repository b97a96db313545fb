"""Keeping, changing and handing out models, for the pages, the API and the admin alike."""

import shutil
from pathlib import Path

from classification.files import written
from classification.model_file import ModelInfo
from webapp.classifiers.models import TrainedModel
from webapp.experiments.models import Experiment


def keep_model(experiment: Experiment, file: Path) -> TrainedModel:
    """Copy a finished experiment's model out of the cache."""
    model = TrainedModel(
        name=experiment.name,
        owner=experiment.owner,
        size=file.stat().st_size,
        classes=ModelInfo.read(file).classes,
        method=experiment.method,
        data_name=experiment.data_name,
        dataset=experiment.version.dataset if experiment.version else None,
        experiment=experiment,
    )
    with written(model.path) as copy:
        shutil.copyfile(file, copy)
    model.save()
    return model
