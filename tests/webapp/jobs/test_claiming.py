import pytest

from tests.webapp.jobs.handlers import queue, worker
from webapp.accounts.models import User
from webapp.jobs import broker, services
from webapp.jobs.models import Job, State, Worker

pytestmark = pytest.mark.django_db


def drain(name):
    order = []
    while job := services.claim(name):
        services.end(job, State.DONE)
        order.append(job)
    return order


def test_a_job_goes_to_one_worker():
    job = queue()
    assert services.claim(worker("first").name) == job
    assert services.claim(worker("second").name) is None


def test_users_take_turns_and_each_gets_their_oldest_job(member, teammate):
    sweep = [queue(owner=member) for _ in range(3)]
    single = queue(owner=teammate)
    assert drain(worker().name) == [sweep[0], single, sweep[1], sweep[2]]


def test_priority_goes_before_turns(member, teammate):
    first, second = queue(owner=member), queue(owner=teammate)
    Job.objects.filter(pk=second.pk).update(priority=services.front_priority())
    assert drain(worker().name) == [second, first]


@pytest.mark.parametrize("fields", [{"draining": True}, {"queue": "import"}])
def test_a_draining_worker_or_another_queues_takes_nothing(fields):
    queue()
    assert services.claim(worker(**fields).name) is None


def test_an_attempt_that_was_taken_back_can_no_longer_write():
    queue()
    old = services.claim(worker("lost").name)
    services.dismiss(Worker.objects.all(), blame="it vanished")
    new = services.claim(worker("heir").name)
    assert not services.end(old, State.FAILED, error="stale")
    assert services.claim("lost") is None
    assert services.end(new, State.DONE)
    assert (new.state, new.error, new.attempt) == (State.DONE, "", 2)


def test_a_job_fails_on_its_third_crash_and_a_retry_starts_afresh():
    job, victim = queue(), worker()
    for _ in range(3):
        assert services.claim(victim.name) == job
        services.release(victim, blame="its worker crashed")
    job.refresh_from_db()
    assert (job.state, job.error) == (State.FAILED, "Stopped after 3 tries: its worker crashed.")
    services.retry(job)
    assert (job.state, job.crashes, job.error) == (State.QUEUED, 0, "")


def test_a_clean_shutdown_costs_no_try():
    job = queue()
    for _ in range(4):
        services.claim(worker().name)
        services.dismiss(Worker.objects.all())
    job.refresh_from_db()
    assert (job.state, job.crashes) == (State.QUEUED, 0)


def test_the_death_of_a_superseded_worker_leaves_the_new_attempt_alone():
    job, stale = queue(), worker("stale")
    services.claim(stale.name)
    services.cancel(job)
    services.retry(job)
    services.claim(worker("fresh").name)
    services.release(stale, blame="it crashed")
    job.refresh_from_db()
    assert (job.state, job.crashes) == (State.RUNNING, 0)


def test_the_end_is_announced_once():
    job = queue(on_end="note_end")
    services.cancel(job)
    services.cancel(job)
    assert [user.username for user in User.objects.all()] == ["ended-cancelled"]


def test_only_idle_workers_are_woken(monkeypatch):
    calls = []
    monkeypatch.setattr(broker, "wake", calls.append)
    for _ in range(5):
        queue()
    for name in "abc":
        worker(name)
    services.claim("a")
    services.wake_idle("compute")
    assert calls == ["compute"] * 2
