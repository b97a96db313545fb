"""Records what an experiment found, where pages can read it without the cache."""

import shutil

from classification.files import written
from classification.plan import Outcome
from webapp.experiments.models import Experiment


def record_outcome(experiment: Experiment, outcome: Outcome) -> None:
    if outcome.result is None:
        return
    with written(experiment.result_path) as copy:
        shutil.copyfile(outcome.result, copy)
    result = experiment.result()
    shared = {field.name for field in Experiment._meta.fields} - {"classes", "split"}
    columns = result.model_dump(include=shared)
    columns["accuracy_low"], columns["accuracy_high"] = result.interval
    columns["balanced_low"], columns["balanced_high"] = result.balanced_interval
    for name, value in columns.items():
        setattr(experiment, name, value)
    experiment.save(update_fields=columns)
