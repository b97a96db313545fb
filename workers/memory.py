"""Gives an idle compute worker's memory back, and reports what it holds on the GPU."""

import time

import torch

from classification.execution import release_memory
from webapp.jobs.models import Worker
from webapp.jobs.recovery import surviving_outages
from workers.jobs import busy, worked

INTERVAL = 2  # seconds
IDLE_ROUNDS = 10  # long enough to keep a backbone loaded between two steps


def watch(name: str, device: str) -> None:
    idle = IDLE_ROUNDS
    while True:
        time.sleep(INTERVAL)
        idle = 0 if worked.is_set() else idle + 1
        worked.clear()
        if idle == IDLE_ROUNDS and busy.acquire(blocking=False):
            release_memory()
            busy.release()
        if device != "cpu":
            with surviving_outages():
                held = torch.cuda.memory_reserved(device)
                Worker.objects.filter(name=name).update(gpu_memory=held)
