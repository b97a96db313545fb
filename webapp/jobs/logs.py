"""Reading back what a job wrote."""

import json
from contextlib import suppress

from webapp import charts
from webapp.jobs.models import Job

TAIL_BYTES = 20_000


def log_tail(job: Job) -> str:
    try:
        with job.log_path.open("rb") as file:
            file.seek(max(0, job.log_path.stat().st_size - TAIL_BYTES))
            return file.read().decode(errors="replace")
    except FileNotFoundError:
        return ""


def curves(job: Job) -> list[charts.Figure]:
    """One chart for the losses and one for the accuracies."""
    epochs = _epochs(job)
    names = dict.fromkeys(name for measures in epochs.values() for name in measures)
    figures = []
    for quantity in ("loss", "accuracy"):
        series = {
            name.replace("_", " "): [measures.get(name) for measures in epochs.values()]
            for name in names
            if quantity in name
        }
        if series:
            title = quantity.capitalize()
            figures.append(charts.lines(list(epochs), series, x_title="Epoch", y_title=title))
    return figures


def _epochs(job: Job) -> dict[float, dict[str, float]]:
    """A resumed job may repeat an epoch: the later report counts."""
    epochs = {}
    with suppress(FileNotFoundError):
        for line in job.curves_path.read_text().splitlines():
            with suppress(ValueError):  # cut short by a kill
                measures = json.loads(line)
                epochs[measures["epoch"]] = measures
    return dict(sorted(epochs.items()))
