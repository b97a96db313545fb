import shutil

import pytest
from django.urls import reverse

from classification import execution
from classification.errors import InputError, MissingInputError
from classification.recipe_files import load_recipe, with_settings
from classification.store import Store
from tests.webapp.datasets.helpers import make_dataset
from tests.webapp.jobs.handlers import worker
from webapp.classifiers.models import TrainedModel
from webapp.experiments import scheduling, services
from webapp.jobs import running
from webapp.jobs import services as jobs
from webapp.jobs.models import Job, State
from workers import upkeep


@pytest.fixture
def dataset(image_folder, member):
    return make_dataset(image_folder, member)


@pytest.fixture
def submit(dataset, member):
    def submit(owner=member, seed=0, **settings):
        recipe = with_settings(load_recipe("texture"), settings)
        options = {"recipe": recipe, "method": "texture", "split": "holdout:0.25", "seed": seed}
        return services.submit(owner=owner, version=dataset.current, **options)

    return submit


@pytest.fixture
def step(db):
    """Runs the next job, and gives it."""
    name = worker().name

    def step():
        job = jobs.claim(name)
        running.run(job, "cpu")
        return job

    return step


def state_of(thing):
    thing.refresh_from_db()
    return thing.state


def kinds(experiment):
    return [job.kind for job in experiment.jobs.shown()]


def test_an_experiment_runs_its_steps_and_keeps_its_model(submit, run_jobs):
    experiment = submit()
    run_jobs()
    assert state_of(experiment) == State.DONE
    assert kinds(experiment) == ["extraction", "selection", "training", "evaluation"]
    assert experiment.accuracy > 0.7
    assert experiment.model.path.exists()


def test_a_cached_step_makes_no_job(submit, run_jobs):
    submit()
    run_jobs()
    again, other_classifier = submit(), submit(neighbours=3)
    run_jobs()
    assert (state_of(again), kinds(again)) == (State.DONE, [])
    assert kinds(other_classifier) == ["training", "evaluation"]


def test_a_single_run_does_not_wait_for_anothers_sweep(submit, step, teammate):
    sweep = [submit(seed=seed) for seed in range(5)]
    single = submit(teammate, seed=9)
    while state_of(single) != State.DONE:
        step()
    assert [state_of(run) for run in sweep[2:]] == [State.QUEUED] * 3


def test_an_admin_moves_an_experiment_to_the_front(submit, step, client_of, admin):
    first, last = submit(), submit(seed=1)
    link = reverse("experiments:front", args=[last.pk])
    assert link in client_of(admin).get(reverse("jobs:workers")).text
    client_of(admin).post(link)
    while state_of(last) != State.DONE:
        step()
    assert state_of(first) == State.QUEUED


def test_a_shared_job_stops_only_when_no_experiment_needs_it(submit, step, teammate):
    first = submit()
    step()
    shared = jobs.claim(worker("busy").name)
    second = submit(teammate)
    step()
    scheduling.cancel(first)
    assert state_of(shared) == State.RUNNING
    second.delete()
    assert state_of(shared) == State.CANCELLED


def test_a_failed_step_fails_the_experiment_and_a_retry_goes_on_from_there(
    submit, run_jobs, monkeypatch
):
    run_step = execution.run_step

    def refuse_training(step, runtime):
        if step.kind == "training":
            raise InputError("no luck")
        run_step(step, runtime)

    experiment = submit()
    monkeypatch.setattr(execution, "run_step", refuse_training)
    run_jobs()
    assert (state_of(experiment), experiment.error) == (State.FAILED, "no luck")
    monkeypatch.setattr(execution, "run_step", run_step)
    scheduling.retry(experiment)
    run_jobs()
    assert (state_of(experiment), experiment.error) == (State.DONE, "")
    assert [job.attempt for job in experiment.jobs.shown()] == [1, 1, 2, 1]


def test_features_that_vanish_before_their_use_are_extracted_again(submit, step, run_jobs, home):
    experiment = submit()
    while "selection" not in kinds(experiment):
        step()
    shutil.rmtree(home / "cache")
    run_jobs()
    assert state_of(experiment) == State.DONE
    assert experiment.jobs.get(kind="extraction").attempt == 2


def test_a_step_that_never_finds_its_input_is_not_repeated_for_ever(submit, run_jobs, monkeypatch):
    def lose(*_):
        raise MissingInputError

    monkeypatch.setattr(execution, "run_step", lose)
    experiment = submit()
    run_jobs()
    assert state_of(experiment) == State.FAILED
    assert "ran 3 times" in experiment.error


def test_a_step_that_ends_while_it_is_being_planned_is_not_run_again(
    submit, step, run_jobs, teammate, monkeypatch
):
    submit()
    step()
    extraction = jobs.claim(worker("other").name)
    plan = scheduling.plan

    def plan_slowly(*arguments, **options):
        monkeypatch.setattr(scheduling, "plan", plan)
        planned = plan(*arguments, **options)
        running.run(extraction, "cpu")
        return planned

    monkeypatch.setattr(scheduling, "plan", plan_slowly)
    late = submit(teammate)
    run_jobs()
    assert state_of(late) == State.DONE
    assert late.jobs.get(kind="extraction").attempt == 1


def test_eviction_spares_running_experiments_and_models(submit, step, run_jobs, monkeypatch):
    monkeypatch.setenv("SIGHTBENCH_CACHE_GB", "0")
    experiment = submit()
    while "training" not in kinds(experiment):
        step()
    upkeep.tidy()
    run_jobs()
    assert {job.attempt for job in experiment.jobs.shown()} == {1}
    upkeep.tidy()
    assert Store().size() == 0
    assert TrainedModel.objects.get().info.classes == ["across", "down", "spots"]


def test_the_jobs_of_a_deleted_experiment_are_forgotten(submit, run_jobs):
    experiment = submit()
    run_jobs()
    experiment.delete()
    upkeep.tidy()
    assert not Job.objects.filter(queue="compute").exists()


def test_removing_a_user_keeps_their_work(submit, dataset, run_jobs, member, admin, client_of):
    experiment = submit()
    client_of(admin).post(reverse("accounts:remove", args=[member.pk]))
    run_jobs()
    dataset.refresh_from_db()
    assert state_of(experiment) == State.DONE
    assert dataset.owner is experiment.owner is experiment.model.owner is None
