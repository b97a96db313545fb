"""The Celery application. Tasks are sent by name, so the web process imports no worker code."""

import logging
from functools import cache
from typing import Any

from celery import Celery
from django.conf import settings
from kombu.exceptions import KombuError

logger = logging.getLogger(__name__)

WAKE = "workers.wake"


@cache
def celery_app() -> Celery:
    app = Celery("sightbench", fixups=[])
    app.conf.update(
        accept_content=["json"],
        task_acks_late=True,
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1},
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,  # presence and cancelling live in the database
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_pool_limit=32,
    )
    if settings.BROKER_URL:
        app.conf.broker_url = settings.BROKER_URL
        app.conf.broker_transport_options = {"socket_connect_timeout": 2, "max_retries": 0}
    else:
        app.conf.broker_url = f"sqlite:///{settings.HOME / 'broker.sqlite3'}"
        app.conf.broker_transport = "webapp.jobs.transport:Transport"
    return app


def send(task: str, queue: str, *, expires: float | None = None, **arguments: Any) -> bool:
    """Whether the broker took the message."""
    try:
        celery_app().send_task(task, kwargs=arguments, queue=queue, expires=expires)
    except KombuError as error:
        logger.warning("The broker is out of reach: %s", error)
        return False
    return True


def wake(queue: str) -> None:
    """A lost call costs little: supervisors repeat it while jobs are ready."""
    send(WAKE, queue)


def is_reachable() -> bool:
    try:
        with celery_app().connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except KombuError:
        return False
    return True
