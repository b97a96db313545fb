"""`python -m workers.child NAME QUEUE DEVICE`: one solo-pool Celery worker."""

import os
import sys
import threading
import warnings
from importlib import import_module

from celery.exceptions import SecurityWarning
from celery.signals import worker_ready

from webapp import processes
from webapp.serve import setup

# Imported before the first message, so that no user waits for torch to load.
MODULES = {
    "compute": ["workers.jobs", "workers.memory"],
    "import": ["workers.jobs"],
    "classify": ["workers.classify"],
}


def main(name: str, queue: str, device: str) -> None:
    processes.when_orphaned(lambda: os._exit(1))
    os.environ["SIGHTBENCH_WORKER_DEVICE"] = device
    # Running as root is the admin's choice; three warnings would bury the link that `serve` prints.
    warnings.simplefilter("ignore", SecurityWarning)
    setup()
    from webapp.jobs.models import Worker
    from workers.app import app

    modules = [import_module(module) for module in MODULES[queue]]
    device_name = _take(device)
    if queue == "compute":
        threading.Thread(target=modules[-1].watch, args=[name, device], daemon=True).start()

    @worker_ready.connect(weak=False)
    def report(**_: object) -> None:
        Worker.objects.filter(name=name).update(is_ready=True, device_name=device_name)

    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(
        hostname=name, queues=[queue], pool_cls="solo", concurrency=1, quiet=True, **alone
    ).start()


def _take(device: str) -> str:
    """Make a GPU the current one, or torch would also take memory on the first. Gives its name."""
    if device == "cpu":
        return ""
    import torch

    torch.cuda.set_device(device)
    return torch.cuda.get_device_name(device)


if __name__ == "__main__":
    main(*sys.argv[1:])
