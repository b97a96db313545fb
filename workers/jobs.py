"""The one task of the `compute` and `import` queues."""

import logging
import os
import threading

from celery import Task

from webapp.jobs import running, services
from webapp.jobs.broker import WAKE
from workers.app import app, device

logger = logging.getLogger(__name__)

busy = threading.Lock()
worked = threading.Event()


@app.task(name=WAKE, bind=True)
def wake(task: Task) -> None:
    """Run jobs until none is ready. The message names none, so a duplicate does no harm."""
    try:
        with busy:
            while job := services.claim(task.request.hostname):
                running.run(job, device())
                worked.set()
                _check_device()
    except Exception:
        # The outcome could not be recorded. The supervisor takes a dead worker's job back.
        logger.exception("Restarting the worker")
        os._exit(1)


def _check_device() -> None:
    """After a fault on the GPU every later call fails, until the process is replaced."""
    if device() != "cpu":
        import torch

        torch.cuda.synchronize(device())
