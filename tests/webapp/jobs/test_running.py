import pytest

from tests.webapp.jobs.handlers import queue
from webapp.accounts.models import User
from webapp.jobs import logs
from webapp.jobs.models import State


@pytest.fixture
def ran(run_jobs):
    def run(*arguments, **options):
        job = queue(*arguments, **options)
        run_jobs()
        job.refresh_from_db()
        return job

    return run


def test_a_job_leaves_its_log_and_curves(ran):
    job = ran()
    assert (job.state, job.progress) == (State.DONE, 1)
    assert "halfway" in logs.log_tail(job)
    [figure] = logs.curves(job)
    assert figure["data"][0]["y"] == [0.9, 0.6]


def test_deleting_a_job_removes_its_files(ran, home):
    ran().delete()
    assert not list((home / "logs").iterdir())


@pytest.mark.parametrize(
    ("cause", "words"),
    [("input", "the class cats has one image"), ("disk", "disk is full"), ("bug", "KeyError")],
)
def test_a_failure_names_its_cause(ran, cause, words):
    job = ran("fail", cause=cause)
    assert job.state == State.FAILED
    assert words in job.error
    assert ("Traceback" in logs.log_tail(job)) == (cause != "input")


@pytest.mark.parametrize(
    ("options", "state"),
    [({}, State.DONE), ({"cancelled": True}, State.CANCELLED), ({"then_fail": True}, State.FAILED)],
)
def test_the_last_writes_happen_only_if_the_job_is_done(ran, options, state):
    assert ran("write", **options).state == state
    assert User.objects.filter(username="written").exists() == (state == State.DONE)


def test_a_cancelled_job_stops_at_its_next_report(ran):
    assert ran("report_after_cancel").state == State.CANCELLED
    assert not User.objects.exists()
