"""An experiment's many jobs, summed up by kind."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from webapp.jobs.models import Job, State


@dataclass(frozen=True)
class Stage:
    kind: str
    jobs: list[Job]

    @property
    def state(self) -> State:
        states = {job.state for job in self.jobs}
        if State.FAILED in states:
            return State.FAILED
        if states == {State.DONE, State.QUEUED}:
            return State.RUNNING
        order = (State.RUNNING, State.QUEUED, State.CANCELLED, State.DONE)
        return next(state for state in order if state in states)

    @property
    def done(self) -> int:
        return sum(job.state == State.DONE for job in self.jobs)

    @property
    def running(self) -> list[Job]:
        return [job for job in self.jobs if job.state == State.RUNNING]

    @property
    def progress(self) -> float:
        return fmean(job.progress for job in self.jobs)

    @property
    def seconds(self) -> float:
        return sum(job.seconds for job in self.jobs)

    @property
    def seconds_left(self) -> float | None:
        """At the pace so far, on as many workers as it has now."""
        if self.state != State.RUNNING or self.progress < 0.02:
            return None
        work_left = self.seconds * (1 - self.progress) / self.progress
        return max(1, work_left / max(1, len(self.running)))


def by_stage(jobs: Iterable[Job]) -> list[Stage]:
    stages: dict[str, Stage] = {}
    for job in jobs:
        stages.setdefault(job.kind, Stage(job.kind, [])).jobs.append(job)
    return list(stages.values())
