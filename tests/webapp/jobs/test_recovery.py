from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from tests.webapp.jobs.handlers import queue, worker
from webapp.jobs import recovery, services
from webapp.jobs.models import State, Worker


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, time=lambda: clock.now)
    monkeypatch.setattr(recovery, "time", clock)
    return clock


@pytest.fixture
def job(db):
    """Running on a worker last heard from an hour ago."""
    queue()
    return services.claim(worker(heartbeat_at=timezone.now() - timedelta(hours=1)).name)


def listen(sweeper, clock, seconds):
    for _ in range(seconds):
        clock.now += 1
        sweeper.sweep()


def test_a_silent_workers_job_is_queued_again(job, clock):
    worker("healthy")
    listen(recovery.Sweeper(), clock, 21)
    job.refresh_from_db()
    assert (job.state, job.crashes) == (State.QUEUED, 1)
    assert Worker.objects.get().name == "healthy"


def test_after_a_sleep_workers_get_time_to_answer(job, clock):
    sweeper = recovery.Sweeper()
    clock.now += 3600
    listen(sweeper, clock, 15)
    job.refresh_from_db()
    assert (job.state, job.crashes) == (State.RUNNING, 0)
