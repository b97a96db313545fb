import os
import subprocess

import pytest

from tests.webapp.jobs.handlers import queue
from webapp import processes
from webapp.jobs import services
from webapp.jobs.models import Queue, State, Worker
from workers.slots import Slot
from workers.supervisor import Child


@pytest.fixture
def child(db, monkeypatch):
    """Tends a process that does nothing, and so ignores everything."""
    monkeypatch.setattr(processes, "spawn", lambda *_, **__: subprocess.Popen(["sleep", "600"]))
    child = Child(Slot(Queue.COMPUTE, "cpu", 1))
    child.tend()
    child.rows.update(is_ready=True)
    yield child
    child.kill()


@pytest.fixture
def job(child):
    queue()
    return services.claim(child.name)


def crash(child):
    os.kill(child.process.pid, 9)
    child.process.wait()
    child.tend()


def test_a_dead_child_is_replaced_and_its_job_queued_again(child, job):
    first = child.process
    crash(child)
    job.refresh_from_db()
    assert (job.state, job.crashes) == (State.QUEUED, 1)
    assert Worker.objects.get().pid == child.process.pid != first.pid


def test_a_child_that_dies_while_starting_is_not_restarted_at_once(child):
    child.rows.update(is_ready=False)
    crash(child)
    assert child.process is None


def test_a_child_that_ignores_a_cancel_is_killed_after_the_grace(child, job, settings):
    first = child.process
    services.cancel(job)
    child.tend()
    assert first.poll() is None
    settings.CANCEL_GRACE = 0
    child.tend()
    assert first.poll() == -9
    assert child.process.poll() is None


def test_a_machine_that_slept_comes_back_and_its_job_loses_no_try(child, job):
    child.tend()
    services.dismiss(Worker.objects.all(), blame="it stopped answering")
    child.tend()
    job.refresh_from_db()
    assert (job.state, job.crashes) == (State.QUEUED, 0)
    assert Worker.objects.get().pid == child.process.pid


def test_a_draining_child_finishes_its_job_and_stops_until_resumed(child, job):
    services.set_draining(child.rows, draining=True)
    child.tend()
    assert child.process.poll() is None
    services.end(job, State.DONE)
    services.claim(child.name)
    child.tend()
    child.process.wait()
    child.tend()
    assert Worker.objects.get().status == "drained"
    services.set_draining(child.rows, draining=False)
    child.tend()
    assert child.process.poll() is None
