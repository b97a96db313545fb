"""The Celery application as a worker process sees it."""

import os
from typing import Any

from celery.signals import task_prerun
from django.db import close_old_connections

from webapp.jobs.broker import celery_app

app = celery_app()


def device() -> str:
    """The torch device that this process was given."""
    return os.environ.get("SIGHTBENCH_WORKER_DEVICE", "cpu")


@task_prerun.connect
def _refresh_connection(**_: Any) -> None:
    close_old_connections()
