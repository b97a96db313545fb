"""One attempt at a job, as a worker makes it."""

import errno
import json
import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone
from django.utils.module_loading import import_string

from classification.errors import InputError
from classification.progress import Progress
from classification.runtime import Runtime
from classification.store import Store
from webapp.jobs import services
from webapp.jobs.models import Job, State

logger = logging.getLogger(__name__)

REPORT_INTERVAL = 1  # seconds between writes to the job's row


class Superseded(BaseException):
    """The job was cancelled or given to another worker. No `except Exception` may swallow this."""


class JobProgress(Progress):
    def __init__(self, job: Job) -> None:
        self.job = job
        self.fraction = 0.0
        self.started = self.reported = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def update(self, fraction: float) -> None:
        self.fraction = fraction
        if time.monotonic() - self.reported < REPORT_INTERVAL:
            return
        self.reported = time.monotonic()
        if not services.this_attempt(self.job).update(progress=fraction, seconds=self.seconds):
            raise Superseded

    def log(self, message: str) -> None:
        _append(self.job.log_path, f"{timezone.localtime():%H:%M:%S}  {message}")

    def epoch(self, measures: dict[str, float]) -> None:
        _append(self.job.curves_path, json.dumps(measures))
        self.update(self.fraction)


def _append(path: Path, line: str) -> None:
    with suppress(OSError):  # a full disk must not hide the failure that is being logged
        path.parent.mkdir(exist_ok=True)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(line, file=file)


def current_job(runtime: Runtime) -> Job:
    assert isinstance(runtime.progress, JobProgress)
    return runtime.progress.job


@contextmanager
def finishing(runtime: Runtime) -> Iterator[None]:
    """A handler's last writes: they happen once, together with the job becoming done, or never."""
    progress = runtime.progress
    assert isinstance(progress, JobProgress)
    with services.serialized():
        if not services.this_attempt(progress.job).exists():
            raise Superseded
        yield
        services.end(progress.job, State.DONE, progress=1, seconds=progress.seconds)


def run_ready(worker_name: str, device: str) -> None:
    """Claim and run jobs until none is ready."""
    while job := services.claim(worker_name):
        run(job, device)


def run(job: Job, device: str) -> None:
    progress = JobProgress(job)
    progress.log(f"Started on {job.device}")
    try:
        import_string(job.handler)(Runtime(Store(), device, progress), **job.arguments)
        services.end(job, State.DONE, progress=1, seconds=progress.seconds)
    except Superseded:
        progress.log("Stopped")
    except Exception as error:
        if isinstance(error, OperationalError | InterfaceError) and connection.vendor != "sqlite":
            raise  # the database was away, through no fault of the job's: it will be queued again
        if not isinstance(error, InputError):
            logger.exception("%s failed", job)
            progress.log(traceback.format_exc())
        progress.log(explain(error))
        services.end(job, State.FAILED, error=explain(error), seconds=progress.seconds)
    else:
        progress.log(f"Finished in {progress.seconds:.1f} s")


def explain(error: Exception) -> str:
    """The cause of a failure in plain words."""
    match error:
        case InputError():
            return str(error)
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return "The disk is full. Free some space, then retry."
        case MemoryError():
            return "The worker ran out of memory. Use a smaller recipe or a larger machine."
    summary = str(error).partition("\n")[0]
    return f"Unexpected {type(error).__name__}: {summary} (the job’s log has the details)."
