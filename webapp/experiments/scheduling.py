"""Turns experiments into jobs, and moves them on as the jobs end.

Planning is a job too. So it runs on a worker, takes its turn, and survives crashes like any other.
"""

from typing import Any

from django.conf import settings
from django.db.models import Sum
from django.db.models.functions import Coalesce, Now
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from classification.errors import InputError, MissingInputError
from classification.plan import Outcome, Plan, plan
from classification.runtime import Runtime
from classification.steps import dump_step, load_step
from webapp.classifiers.services import keep_model
from webapp.experiments.models import Experiment
from webapp.experiments.outcomes import follow_ups, record_outcome
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, PLANNING, Job, Queue, State
from webapp.jobs.running import current_job, finishing

# What users ask for


@jobs.serialized()
def start(*experiments: Experiment) -> None:
    for experiment in experiments:
        planner = Job.objects.create(
            key=f"plan-{experiment.pk}",
            kind=PLANNING,
            title=f"Plan {experiment}",
            handler=f"{__name__}.run_plan",
            arguments={"experiment_id": experiment.pk},
            **_on_behalf_of(experiment),
        )
        experiment.jobs.add(planner)
    jobs.wake_on_commit(Queue.COMPUTE)


@jobs.serialized()
def cancel(experiment: Experiment) -> None:
    _end(experiment, State.CANCELLED)


@jobs.serialized()
def retry(experiment: Experiment) -> None:
    stopped = [State.FAILED, State.CANCELLED]
    if (
        _row(experiment)
        .filter(state__in=stopped)
        .update(state=State.QUEUED, error="", finished_at=None, stop_requested=False)
    ):
        experiment.jobs.remove(*experiment.jobs.shown().filter(state__in=stopped))
        experiment.jobs.update(repeats=0)
        _plan_again(experiment)
    experiment.refresh_from_db()


@jobs.serialized()
def stop_early(experiment: Experiment) -> None:
    """Have `auto` keep the best candidate so far."""
    if _row(experiment).filter(state__in=ACTIVE).update(stop_requested=True):
        _plan_again(experiment)
        # With one worker, nothing would be planned until the running step had ended.
        if any(candidate.get("score") is not None for candidate in experiment.candidates):
            _withdraw(experiment, list(experiment.jobs.shown().active()))
    experiment.refresh_from_db()


@jobs.serialized()
def move_to_front(experiment: Experiment) -> None:
    experiment.priority = jobs.front_priority()
    _row(experiment).update(priority=experiment.priority)
    experiment.jobs.update(priority=experiment.priority)


@receiver(pre_delete, sender=Experiment)
def _cancel_deleted(instance: Experiment, **_: Any) -> None:
    cancel(instance)


@receiver(pre_delete, sender="datasets.DatasetVersion")
@jobs.serialized()
def _fail_without_data(instance: Any, **_: Any) -> None:
    for experiment in instance.experiments.filter(state__in=ACTIVE):
        _end(experiment, State.FAILED, f"The data set {experiment.data_name} has been deleted.")


# What workers run


def run_plan(runtime: Runtime, experiment_id: int) -> None:
    experiment = Experiment.objects.get(pk=experiment_id)
    spent = experiment.jobs.shown().aggregate(total=Sum("seconds", default=0))["total"]
    planned = plan(
        experiment.definition(), runtime.store, spent=spent, stop=experiment.stop_requested
    )
    with finishing(runtime):
        _row(experiment).update(
            state=State.RUNNING,
            started_at=Coalesce("started_at", Now()),
            candidates=[candidate.model_dump(mode="json") for candidate in planned.candidates],
            uses=sorted(planned.uses),
        )
        experiment.refresh_from_db()
        if planned.outcome:
            _finish(experiment, planned.outcome, current_job(runtime))
        else:
            _follow(experiment, planned, current_job(runtime))


def run_step(runtime: Runtime, step: str) -> None:
    from classification import execution  # torch, which the web process must not load

    try:
        execution.run_step(load_step(step), runtime)
    except MissingInputError as error:
        runtime.progress.log(f"{error}: planning again")


def job_ended(job: Job) -> None:
    for experiment in job.experiments.filter(state__in=ACTIVE):
        waiting = experiment.jobs.shown().active()
        if job.kind != PLANNING:
            # Steps that still run need not hold back those that this one has made possible.
            waiting = waiting.filter(state=State.QUEUED)
        if job.state == State.FAILED:
            _end(experiment, State.FAILED, job.error)
        elif job.state == State.CANCELLED:
            _end(experiment, State.CANCELLED)
        elif not waiting.exists():
            _plan_again(experiment)
    if job.kind != PLANNING:
        Job.objects.filter(pk=job.pk).update(arguments={})  # large, and planning restores them


def cache_in_use() -> set[str]:
    active = Experiment.objects.filter(state__in=ACTIVE)
    return {key for uses in active.values_list("uses", flat=True) for key in uses}


@jobs.serialized()
def forget_unused_jobs() -> None:
    ours = Job.objects.filter(handler__startswith=__name__)
    ours.filter(experiments=None, workers=None).exclude(state__in=ACTIVE).delete()


def _follow(experiment: Experiment, planned: Plan, planner: Job) -> None:
    """Make the experiment's jobs those of the plan."""
    for step in planned.steps:
        _attach(experiment, step, planner)
    unplanned = experiment.jobs.shown().active().exclude(key__in=[s.key for s in planned.steps])
    if not experiment.stop_requested:
        # A running step also leaves the plan once it has written its output, just before it ends.
        unplanned = unplanned.filter(state=State.QUEUED)
    _withdraw(experiment, list(unplanned))
    jobs.wake_on_commit(Queue.COMPUTE)


def _attach(experiment: Experiment, step: Any, planner: Job) -> None:
    job = Job.objects.filter(key=step.key).first()
    if job is None:
        job = Job.objects.create(key=step.key, **_step_fields(experiment, step))
    elif job.is_active:
        job.priority = max(job.priority, experiment.priority)
        job.requested_at = min(job.requested_at, experiment.created_at)
        job.save(update_fields=["priority", "requested_at"])
    elif not _done_since(job, planner):
        repeats = job.repeats + 1 if experiment.jobs.contains(job) else 0
        if repeats >= settings.JOB_TRIES:
            raise InputError(
                f"“{job}” ran {repeats} times, but the cache keeps losing its files. "
                "Check the disk that holds SIGHTBENCH_HOME, then retry."
            )
        fields = _step_fields(experiment, step)
        jobs.requeue(Job.objects.filter(pk=job.pk), repeats=repeats, **fields)
    experiment.jobs.add(job)


def _done_since(job: Job, planner: Job) -> bool:
    """Whether the job's output may have come too late for this plan to see it."""
    if job.state != State.DONE or not (job.finished_at and planner.started_at):
        return False
    return job.finished_at > planner.started_at


def _step_fields(experiment: Experiment, step: Any) -> dict[str, Any]:
    return {
        "kind": step.kind,
        "title": step.title,
        "handler": f"{__name__}.run_step",
        "arguments": {"step": dump_step(step)},
        **_on_behalf_of(experiment),
    }


def _on_behalf_of(experiment: Experiment) -> dict[str, Any]:
    return {
        "owner_id": experiment.owner_id,
        "priority": experiment.priority,
        "requested_at": experiment.created_at,  # so a sweep's runs finish one after another
        "on_end": f"{__name__}.job_ended",
    }


def _plan_again(experiment: Experiment) -> None:
    """This supersedes a plan that is being made, since that one is out of date."""
    jobs.requeue(experiment.jobs.filter(kind=PLANNING))
    jobs.wake_on_commit(Queue.COMPUTE)


def _finish(experiment: Experiment, outcome: Outcome, planner: Job) -> None:
    record_outcome(experiment, outcome)
    keep_model(experiment, outcome.model)
    start(*follow_ups(experiment))
    _row(experiment).update(state=State.DONE, finished_at=Now(), uses=[])
    _withdraw(experiment, list(experiment.jobs.shown().active()))


def _end(experiment: Experiment, state: State, error: str = "") -> None:
    active = _row(experiment).filter(state__in=ACTIVE)
    if active.update(state=state, error=error, finished_at=Now(), uses=[]):
        for job in experiment.jobs.active():
            if job.experiments.filter(state__in=ACTIVE).exists():
                experiment.jobs.remove(job)
            else:
                jobs.cancel(job)
        experiment.refresh_from_db()


def _withdraw(experiment: Experiment, unwanted: list[Job]) -> None:
    """Detach the jobs, and stop each that no other experiment needs."""
    experiment.jobs.remove(*unwanted)
    for job in unwanted:
        if not job.experiments.filter(state__in=ACTIVE).exists():
            jobs.cancel(job)


def _row(experiment: Experiment) -> Any:
    return Experiment.objects.filter(pk=experiment.pk)
