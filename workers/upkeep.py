"""Chores that each supervisor does now and then."""

import threading

from django.contrib.sessions.backends.db import SessionStore

from classification.store import Store
from webapp.classifiers import asking
from webapp.experiments import scheduling
from webapp.jobs.recovery import surviving_outages

INTERVAL = 60  # seconds


def repeat(stop: threading.Event) -> None:
    while not stop.wait(INTERVAL):
        with surviving_outages():
            tidy()


def tidy() -> None:
    Store().tidy(keep=scheduling.cache_in_use())
    scheduling.forget_unused_jobs()
    asking.prune()
    SessionStore.clear_expired()
