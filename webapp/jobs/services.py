"""Every change of a job's state."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, Max, QuerySet
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from webapp.accounts.models import User
from webapp.jobs import broker
from webapp.jobs.models import PLANNING, Job, Queue, State, Worker

QUEUE_LOCK = 0x5167_6874  # any number that no other user of the database locks


@contextmanager
def serialized() -> Iterator[None]:
    """A transaction that overlaps with no other change to the queue, as all do on SQLite."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                # A machine that vanishes while it holds the lock must not stop all the others.
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = '40s'")
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [QUEUE_LOCK])
        yield


def enqueue(
    *,
    handler: str,
    arguments: dict[str, Any],
    kind: str,
    title: str,
    owner: User | None,
    queue: Queue = Queue.COMPUTE,
    url: str = "",
    on_end: str = "",
) -> Job:
    """Have a worker call `handler(runtime, **arguments)`, named by its dotted path.

    `on_end(job)` runs in the transaction in which the job is done, fails or is cancelled.
    """
    wake_on_commit(queue)
    return Job.objects.create(
        key=uuid.uuid4().hex,
        handler=handler,
        arguments=arguments,
        kind=kind,
        title=title,
        owner=owner,
        queue=queue,
        url=url,
        on_end=on_end,
    )


def wake_on_commit(queue: str) -> None:
    transaction.on_commit(partial(wake_idle, queue), robust=True)


def wake_idle(queue: str) -> None:
    """A busy worker needs no message: it claims again as soon as it has finished."""
    idle = Worker.objects.serving(queue).filter(job=None, is_ready=True).count()
    for _ in Job.objects.filter(queue=queue, state=State.QUEUED).values("pk")[:idle]:
        broker.wake(queue)


@serialized()
def claim(name: str) -> Job | None:
    """Give the next job to the worker of this name, which has finished with its last."""
    worker = Worker.objects.filter(name=name).first()
    if worker is None:  # given up for dead; its supervisor will enrol it again
        return None
    release(worker, blame="its worker could not record the outcome")
    job = None if worker.draining else Job.objects.ready(worker.queue).first()
    if job is None:
        return None
    Job.objects.filter(pk=job.pk, state=State.QUEUED).update(
        state=State.RUNNING,
        attempt=F("attempt") + 1,
        device=f"{worker.device} on {worker.host}",
        progress=0,
        seconds=0,
        started_at=Now(),
    )
    job.refresh_from_db()
    Worker.objects.filter(pk=worker.pk).update(job=job, attempt=job.attempt)
    if job.kind != PLANNING and job.queue == Queue.COMPUTE:
        User.objects.filter(pk=job.owner_id or 0).update(last_served_at=Now())
    return job


def this_attempt(job: Job) -> QuerySet[Job]:
    """The job's row, unless it has been cancelled or given to another worker since it was read."""
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=State.RUNNING)


@serialized()
def end(job: Job, state: State, **fields: Any) -> bool:
    """Record how an attempt ended. False if it had been superseded."""
    ended = bool(this_attempt(job).update(state=state, finished_at=Now(), **fields))
    if ended:
        _announce_end(job)
    return ended


@serialized()
def cancel(job: Job) -> None:
    """A running job notices at its next report; its supervisor kills it if it makes none."""
    if Job.objects.filter(pk=job.pk).active().update(state=State.CANCELLED, finished_at=Now()):
        _announce_end(job)


@serialized()
def retry(job: Job) -> None:
    if requeue(Job.objects.filter(pk=job.pk, state__in=[State.FAILED, State.CANCELLED])):
        wake_on_commit(job.queue)
    job.refresh_from_db()


def requeue(jobs: QuerySet[Job], **fields: Any) -> int:
    """Start afresh, with all tries."""
    return jobs.update(
        state=State.QUEUED, crashes=0, progress=0, error="", finished_at=None, **fields
    )


@serialized()
def release(worker: Worker, *, blame: str = "") -> None:
    """Take back the worker's job. With `blame`, which says what happened, that costs a try."""
    held = Worker.objects.filter(pk=worker.pk).exclude(job=None)
    job = Job.objects.filter(workers__in=held, workers__attempt=F("attempt")).first()
    held.update(job=None)
    if job is None or job.state != State.RUNNING:
        return
    crashes = job.crashes + bool(blame)
    if crashes < settings.JOB_TRIES:
        this_attempt(job).update(state=State.QUEUED, progress=0, crashes=crashes)
    else:
        error = f"Stopped after {crashes} tries: {blame}."
        end(job, State.FAILED, crashes=crashes, error=error)


@serialized()
def dismiss(workers: QuerySet[Worker], *, blame: str = "") -> None:
    for worker in workers:
        release(worker, blame=blame)
        worker.delete()


def refund_try(job_id: int) -> None:
    Job.objects.filter(pk=job_id, crashes__gt=0).active().update(crashes=F("crashes") - 1)


def set_draining(workers: QuerySet[Worker], *, draining: bool) -> None:
    workers.update(draining=draining)


def front_priority() -> int:
    return 1 + (Job.objects.active().aggregate(top=Max("priority"))["top"] or 0)


def _announce_end(job: Job) -> None:
    job.refresh_from_db()
    if job.on_end:
        import_string(job.on_end)(job)
