"""Each fault ends in the undisturbed result, or in a failure that names its cause."""

import os
import signal

import psutil
import pytest

from tests.live import inside
from tests.live.installation import is_alive
from tests.live.lab import STEPS, Lab
from tests.live.servers import wait_for

pytestmark = pytest.mark.faults


@pytest.fixture(scope="module", params=["embedded", "scaled-out"])
def shared_lab(request, tmp_path_factory):
    variables = {}
    if request.param == "scaled-out":
        postgres, redis = map(request.getfixturevalue, ["postgres", "redis"])
        variables = {
            "SIGHTBENCH_DATABASE_URL": postgres.create_database("faults"),
            "SIGHTBENCH_BROKER_URL": redis.url,
        }
    with Lab(tmp_path_factory.mktemp(request.param), **variables) as lab:
        yield lab.serve().prepare()


@pytest.fixture
def lab(shared_lab):
    shared_lab.reset()
    start = len(shared_lab.output())
    yield shared_lab
    shared_lab.clear_traps()
    print(shared_lab.output()[start:])
    wait_for(lambda: not shared_lab.call(inside.jobs_where, state="running"), "every job to end")


def stop_in(lab, kind, **options):
    """Submit an experiment, and wait until it is held in a job of this kind."""
    lab.set_trap(kind)
    return lab.submit(**options), lab.caught(kind)


def is_scaled_out(lab):
    return "SIGHTBENCH_BROKER_URL" in lab.env


@pytest.mark.parametrize("kind", ["planning", *STEPS])
def test_a_worker_is_killed_in_a_job(lab, kind):
    run, pid = stop_in(lab, kind)
    os.kill(pid, signal.SIGKILL)
    lab.clear_traps()
    assert lab.answers(run) == lab.expected


def test_a_worker_is_killed_in_an_import(lab):
    lab.set_trap("import")
    job = lab.call(inside.upload, lab.archive())
    os.kill(lab.caught("import"), signal.SIGKILL)
    lab.clear_traps()
    assert lab.ended(inside.job, job).crashes == 1
    imported = lab.call(inside.imported, job)
    assert lab.call(inside.samples, imported) == lab.call(inside.samples, lab.dataset)


def test_a_worker_is_killed_in_a_batch_prediction(lab):
    lab.answers(run := lab.submit())
    undisturbed = lab.ended(inside.job, lab.call(inside.start_batch, run))
    lab.set_trap("prediction")
    job = lab.call(inside.start_batch, run)
    os.kill(lab.caught("prediction"), signal.SIGKILL)
    lab.clear_traps()
    assert lab.ended(inside.job, job).state == "done"
    assert (
        lab.call(inside.batch_answers, job) == lab.call(inside.batch_answers, undisturbed.pk) != []
    )


def test_a_job_that_kills_its_worker_stops_after_three_tries(lab):
    lab.set_trap("vocabulary", "die")
    run = lab.ended(inside.experiment, lab.submit())
    assert run.state == "failed"
    assert "Stopped after 3 tries: its worker was killed" in run.error
    lab.clear_traps()
    lab.call(inside.retry, run.pk)
    assert lab.answers(run.pk) == lab.expected


def test_the_whole_server_is_killed_and_started_again(lab):
    run, _ = stop_in(lab, "encoding")
    for process in lab.family():
        process.suspend()  # so that none sees another die, and tidies up
    for process in lab.family():
        process.kill()
    lab.server.wait()
    lab.clear_traps()
    lab.serve()
    assert lab.answers(run) == lab.expected


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_stopping_the_server_leaves_no_process_and_costs_no_try(lab, stop):
    run, _ = stop_in(lab, "training")
    family = lab.family()
    lab.server.send_signal(stop)
    assert lab.server.wait() == (0 if stop == signal.SIGINT else -stop)
    wait_for(lambda: not any(map(is_alive, family)), "the workers to stop")
    [job] = lab.call(inside.jobs_where, experiments=run, kind="training")
    assert (job.state, job.crashes) == ("queued", 0)
    lab.clear_traps()
    lab.serve()
    assert lab.answers(run) == lab.expected


def test_the_supervisor_is_killed(lab):
    run, pid = stop_in(lab, "selection")
    worker = psutil.Process(pid)
    worker.parent().kill()
    wait_for(lambda: not is_alive(worker), "the orphan to stop")
    lab.clear_traps()
    assert lab.answers(run) == lab.expected


def test_the_broker_loses_everything(lab, request):
    run, _ = stop_in(lab, "vocabulary")
    if is_scaled_out(lab):
        redis = request.getfixturevalue("redis")
        redis.stop()
        assert not lab.is_healthy()
        later = lab.submit(owner="teammate")  # with no broker to hear of it
        redis.start()
    else:
        later = lab.submit(owner="teammate")
        lab.call(inside.purge_broker)
    lab.clear_traps()
    assert lab.answers(run) == lab.answers(later) == lab.expected
    assert lab.answers(lab.submit()) == lab.expected
    wait_for(lab.is_healthy, "health")


@pytest.mark.parametrize("shared_lab", ["scaled-out"], indirect=True)
def test_postgres_restarts(lab, postgres):
    run, _ = stop_in(lab, "encoding")
    postgres.stop()
    assert not lab.is_healthy()
    postgres.start()
    lab.clear_traps()
    assert lab.answers(run) == lab.expected


def test_messages_are_delivered_many_times(lab):
    run, _ = stop_in(lab, "extraction")
    before = {job.pk: job.attempt for job in lab.call(inside.jobs_where, state="running")}
    lab.call(inside.wake, 10)
    lab.clear_traps()
    assert lab.answers(run) == lab.expected
    assert {pk: lab.call(inside.job, pk).attempt for pk in before} == before


def test_a_worker_given_up_for_dead_comes_back_and_writes(lab):
    run, pid = stop_in(lab, "training")
    worker = psutil.Process(pid)
    supervisor = worker.parent()
    [name] = [row.name for row in lab.call(inside.workers, pid=pid)]
    lab.call(inside.suspend_outside_transactions, supervisor.pid)
    worker.suspend()
    lab.clear_traps()
    heir = lab.launch("worker", "--queue", "compute")
    try:
        assert lab.answers(run) == lab.expected
        [job] = lab.call(inside.jobs_where, experiments=run, kind="training")
        log = lab.home / "logs" / f"{job.pk}.log"
        before = log.read_text()
        worker.resume()
        wait_for(lambda: log.read_text() != before, "the late write")
        assert lab.call(inside.job, job.pk).finished_at == job.finished_at
        assert lab.answers(run) == lab.expected
    finally:
        worker.resume()
        supervisor.resume()
        heir.terminate()
        heir.wait()
    wait_for(lambda: lab.call(inside.workers, name=name, is_ready=True), "it to join again")


@pytest.mark.parametrize("kind", ["extraction", "training", "planning"])
def test_the_disk_fills(lab, kind):
    left_by_kills = set(lab.home.rglob("*.partial"))
    lab.set_trap(kind, "full")
    run = lab.ended(inside.experiment, lab.submit())
    assert (run.state, run.error) == ("failed", "The disk is full. Free some space, then retry.")
    assert set(lab.home.rglob("*.partial")) == left_by_kills
    lab.clear_traps()
    lab.call(inside.retry, run.pk)
    assert lab.answers(run.pk) == lab.expected


@pytest.mark.parametrize("kind", ["vocabulary", "training", "evaluation"])
def test_every_cached_file_is_truncated_under_a_job(lab, kind):
    run, _ = stop_in(lab, kind)
    for path in (lab.home / "cache").rglob("[!.]*"):
        if path.is_file():
            os.truncate(path, path.stat().st_size // 2)
    lab.clear_traps()
    assert lab.answers(run) == lab.expected


def test_a_data_set_is_deleted_under_a_job(lab):
    doomed = lab.add_dataset(first_seed=100)
    run, _ = stop_in(lab, "extraction", dataset=doomed)
    lab.call(inside.delete_dataset, doomed)
    lab.clear_traps()
    run = lab.ended(inside.experiment, run)
    assert run.state == "failed"
    assert "has been deleted" in run.error
    assert lab.answers(lab.submit()) == lab.expected


@pytest.mark.parametrize("kind", STEPS)
def test_an_experiment_is_cancelled_and_retried(lab, kind):
    run, _ = stop_in(lab, kind)
    lab.call(inside.cancel, run)
    lab.clear_traps()
    wait_for(lambda: not lab.call(inside.workers, job__isnull=False), "the worker to stop")
    assert lab.call(inside.experiment, run).state == "cancelled"
    lab.call(inside.retry, run)
    assert lab.answers(run) == lab.expected


def test_a_worker_that_ignores_a_cancel_is_killed(lab):
    run, pid = stop_in(lab, "training")
    worker = psutil.Process(pid)
    lab.call(inside.cancel, run)
    wait_for(lambda: not is_alive(worker), "the kill")
    lab.clear_traps()
    assert lab.answers(lab.submit()) == lab.expected


def test_two_experiments_on_two_workers_share_a_step_and_one_may_leave(lab):
    second = lab.launch("worker", "--queue", "compute")
    try:
        first, _ = stop_in(lab, "vocabulary")
        [job] = lab.call(inside.jobs_where, state="running", kind="vocabulary")
        other = lab.submit(owner="teammate")
        wait_for(lambda: job in lab.call(inside.jobs_where, experiments=other), "the sharing")
        lab.call(inside.cancel, first)
        lab.clear_traps()
        assert lab.answers(other) == lab.expected
        assert lab.call(inside.job, job.pk).attempt == job.attempt
    finally:
        second.terminate()
        second.wait()


def test_a_worker_with_a_home_of_its_own_is_refused(lab, tmp_path):
    refused = lab.run("worker", SIGHTBENCH_HOME=str(tmp_path))
    assert refused.returncode == 2
    [reason] = refused.stderr.splitlines()
    assert "SIGHTBENCH_HOME" in reason


def test_a_backup_taken_during_a_job_restores(lab, tmp_path, request):
    finished = lab.submit()
    lab.answers(finished)
    lab.reset()
    running, _ = stop_in(lab, "selection")
    backup = tmp_path / "restored" / "home"
    taken = lab.run("manage", "backup", str(backup))
    assert taken.returncode == 0, taken.stderr
    assert not (backup / "cache").exists()
    variables = {}
    if is_scaled_out(lab):
        postgres = request.getfixturevalue("postgres")
        url = variables["SIGHTBENCH_DATABASE_URL"] = postgres.create_database("restored")
        dump = backup / "database.dump"
        postgres.run("pg_restore", "--no-owner", "--dbname", url, dump).check_returncode()
    with Lab(backup.parent, **variables) as restored:
        restored.serve()
        assert restored.answers(finished) == restored.answers(running) == lab.expected
