"""Records what an experiment found, where pages can read it without the cache."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.utils import timezone

from classification.files import written
from classification.results import Candidate, Result
from webapp.experiments.models import ACTIVE, Experiment, Status


def record_candidates(experiment: Experiment, candidates: Sequence[Candidate]) -> None:
    listed = [candidate.model_dump() for candidate in candidates]
    if listed != experiment.candidates:
        experiment.candidates = listed
        experiment.save(update_fields=["candidates"])


def record_result(experiment: Experiment, result_file: Path | None) -> bool:
    """Mark the experiment done. False if it had already ended, and then nothing changes."""
    columns = {"status": Status.DONE, "error": "", "finished": timezone.now()}
    unfinished = Experiment.objects.filter(pk=experiment.pk, status__in=ACTIVE)
    if not unfinished.exists():
        return False
    if result_file is not None:
        with written(experiment.result_path) as copy:
            shutil.copyfile(result_file, copy)
            columns |= _summary(Result.read(copy))
    if not unfinished.update(**columns):
        return False
    experiment.refresh_from_db()
    return True


def _summary(result: Result) -> dict[str, Any]:
    shared = {field.name for field in Experiment._meta.fields} - {"classes", "split"}
    columns = result.model_dump(include=shared)
    columns["accuracy_low"], columns["accuracy_high"] = result.interval
    columns["balanced_low"], columns["balanced_high"] = result.balanced_interval
    return columns
