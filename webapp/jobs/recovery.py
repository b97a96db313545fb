"""Taking jobs back from workers that have fallen silent."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error, connection

from webapp.jobs import services
from webapp.jobs.models import Worker

logger = logging.getLogger(__name__)


class Sweeper:
    """Judges a silence only if it was itself there to hear it.

    After a laptop's sleep or an outage of the database every heartbeat is old, through no
    worker's fault. So a gap between sweeps starts a fresh period of waiting.
    """

    def __init__(self) -> None:
        self.listening_since = self.swept = time.time()  # the monotonic clock stops during sleep

    def sweep(self) -> None:
        anyone_gone = Worker.objects.gone().exists()
        now = time.time()
        if abs(now - self.swept) > settings.WORKER_TIMEOUT / 2:
            self.listening_since = now
        self.swept = now
        if anyone_gone and now - self.listening_since >= settings.WORKER_TIMEOUT:
            services.dismiss(Worker.objects.gone(), blame="its worker stopped answering")


@contextmanager
def surviving_outages() -> Iterator[None]:
    """For one round of a loop that must go on when the database or the disk fails for a while."""
    try:
        yield
    except (Error, OSError) as error:
        logger.warning("Will try again: %s", error)
        connection.close()
