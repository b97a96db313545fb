"""Keeps a machine's workers alive and accounted for. It never imports torch."""

import logging
import socket
import subprocess
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress

import psutil
from django.conf import settings
from django.db.models.functions import Now

from webapp import processes
from webapp.jobs import installation, services
from webapp.jobs.models import PLANNING, Job, Queue, State, Worker
from webapp.jobs.recovery import Sweeper, surviving_outages
from workers import upkeep
from workers.slots import Slot

logger = logging.getLogger(__name__)

TICK = 1  # seconds between heartbeats
LONGEST_PAUSE = 30  # seconds before restarting a process that keeps dying as it starts


def supervise(slots: Sequence[Slot], stop: threading.Event) -> None:
    installation.verify()
    children = [Child(slot) for slot in slots]
    sweeper = Sweeper()
    threading.Thread(target=upkeep.repeat, args=[stop], daemon=True).start()
    try:
        while not stop.is_set():
            with surviving_outages():
                installation.verify_version()
                for child in children:
                    child.tend()
                sweeper.sweep()
                for queue in {slot.queue for slot in slots} - {Queue.CLASSIFY}:
                    services.wake_idle(queue)
            stop.wait(TICK)
    finally:
        # Every output is written atomically, so there is nothing to wait for.
        for child in children:
            child.kill()
        with surviving_outages():
            services.dismiss(Worker.objects.filter(name__in=[child.name for child in children]))


class Child:
    """One slot's process, and the `Worker` row that outlasts its restarts."""

    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self.name = f"{slot.queue}-{uuid.uuid4().hex[:6]}@{socket.gethostname()}"
        self.rows = Worker.objects.filter(name=self.name)
        self.worker: Worker | None = None  # as last read
        self.process: subprocess.Popen[bytes] | None = None
        self.killed = False
        self.pause = self.restart_at = 0.0
        self.unwanted: dict[tuple[int | None, int], float] = {}  # (job, attempt): since when

    def tend(self) -> None:
        self.rows.update(heartbeat_at=Now(), memory=self._memory())
        worker = self.worker = self.rows.first() or self._enrol()
        if self.process and self._ignores_cancel(worker):
            self.kill()
        if self.process and self.process.poll() is not None:
            self._bury(worker, self.process.returncode)
        if worker.draining:
            if self.process and worker.job_id is None:
                self.process.terminate()  # Celery finishes the message in hand
        elif self.process is None and time.monotonic() >= self.restart_at:
            self._start()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.killed = True

    def _enrol(self) -> Worker:
        """Join, or come back after having been given up for dead."""
        before = self.worker
        if before and before.job_id and self.process and self.process.poll() is None:
            services.refund_try(before.job_id)  # the machine slept; the job did no harm
        self.kill()
        return Worker.objects.create(
            name=self.name,
            host=socket.gethostname(),
            queue=self.slot.queue,
            device=self.slot.device,
            threads=self.slot.threads,
            draining=bool(before and before.draining),
        )

    def _start(self) -> None:
        arguments = (self.name, self.slot.queue, self.slot.device)
        self.process = processes.spawn("workers.child", *arguments, env=self.slot.environment)
        self.killed = False
        self.rows.update(pid=self.process.pid)

    def _bury(self, worker: Worker, status: int) -> None:
        expected = self.killed or (worker.draining and worker.job_id is None)
        if not expected:
            logger.warning("%s ended with status %s", self.name, status)
        services.release(worker, blame="" if expected else _cause_of_death(status))
        self.rows.update(pid=None, is_ready=False, memory=0, gpu_memory=0)
        self.pause = 0 if worker.is_ready or expected else min(2 * self.pause + 1, LONGEST_PAUSE)
        self.restart_at = time.monotonic() + self.pause
        self.process = None

    def _ignores_cancel(self, worker: Worker) -> bool:
        """Whether it has gone on for too long with an attempt that nobody wants any more."""
        superseded = (
            Job.objects.filter(pk=worker.job_id or 0)
            .exclude(kind=PLANNING)
            .exclude(attempt=worker.attempt, state__in=[State.RUNNING, State.DONE, State.FAILED])
        )
        if not superseded.exists():
            return False
        attempt = (worker.job_id, worker.attempt)
        self.unwanted = {attempt: self.unwanted.get(attempt, time.monotonic())}
        return time.monotonic() - self.unwanted[attempt] >= settings.CANCEL_GRACE

    def _memory(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).memory_info().rss if self.process else 0
        return 0


def _cause_of_death(status: int) -> str:
    if status == -9:
        return "its worker was killed, most likely for lack of memory"
    return f"its worker crashed with status {status}"
