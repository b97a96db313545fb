"""Which processes a machine runs, and what share of it each gets."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from ctypes.util import find_library
from dataclasses import dataclass

import joblib

from classification.errors import InputError
from webapp.jobs.models import Queue

CLASSIFY_THREADS = 4  # one image gains little from more


@dataclass(frozen=True)
class Slot:
    queue: Queue
    device: str
    threads: int

    @property
    def environment(self) -> dict[str, str]:
        return {
            "OMP_NUM_THREADS": str(self.threads),
            # Threads that spin for long between operations starve the other queues' processes.
            "GOMP_SPINCOUNT": os.environ.get("GOMP_SPINCOUNT", "10000"),
        }


def choose_slots(queues: Sequence[str], devices: Sequence[str]) -> list[Slot]:
    if unknown := set(queues) - set(Queue.values):
        raise InputError(f"there is no queue {min(unknown)}: choose from {', '.join(Queue.values)}")
    queues = queues or Queue.values
    threads = _threads()
    slots = []
    if Queue.COMPUTE in queues:
        chosen = _resolve(devices or ["all"])
        slots += [Slot(Queue.COMPUTE, device, max(1, threads // len(chosen))) for device in chosen]
    if Queue.IMPORT in queues:
        slots.append(Slot(Queue.IMPORT, "cpu", threads))
    if Queue.CLASSIFY in queues:
        # Beside compute workers it stays off the GPUs, whose memory training may need in full.
        chosen = _resolve(devices) if devices and Queue.COMPUTE not in queues else ["cpu"]
        share = min(CLASSIFY_THREADS, max(1, threads // len(chosen)))
        slots += [Slot(Queue.CLASSIFY, device, share) for device in chosen]
    return slots


def _threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdigit() else joblib.cpu_count(only_physical_cores=True)


def _resolve(devices: Sequence[str]) -> list[str]:
    gpus = [] if set(devices) == {"cpu"} else [f"cuda:{n}" for n in range(gpu_count())]
    chosen = []
    for device in devices:
        if device not in ("all", "cpu", *gpus):
            choices = ", ".join(["all", "cpu", *gpus])
            raise InputError(f"this machine has no device {device}: choose from {choices}")
        chosen += (gpus or ["cpu"]) if device == "all" else [device]
    return chosen


def gpu_count() -> int:
    """Only torch knows which GPUs it can use. Asking takes seconds, so look for a driver first."""
    if not (shutil.which("nvidia-smi") or find_library("cuda")):
        return 0
    question = "import torch; print(torch.cuda.device_count() * torch.cuda.is_available())"
    return int(subprocess.check_output([sys.executable, "-P", "-c", question]))
