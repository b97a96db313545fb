"""How long the accuracy table takes to answer with 1,000 runs: python -m benchmarks.tables"""

import os
import statistics
import tempfile
import time

from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from webapp.serve import setup

RUNS, REQUESTS = 1000, 15
VIEWS = {
    "ranking": {},
    "sorted by a setting": {"sort": "words"},
    "filtered": {"q": "level 3"},
    "pivot of 100 × 10": {"across": "level", "down": "words"},
    "all lines as CSV": {"export": "csv"},
    "all lines as LaTeX": {"export": "latex"},
}


def signed_in_client():
    from tests.webapp.experiments.many_runs import make_sweep
    from webapp.accounts.models import User
    from webapp.datasets.models import Dataset

    call_command("migrate", verbosity=0)
    make_sweep(Dataset.objects.create(name="scenes").versions.create(number=1), RUNS)
    client = Client(headers={"host": "localhost"})
    client.force_login(
        User.objects.create_user("reader"), "django.contrib.auth.backends.ModelBackend"
    )
    return client


def seconds(client, query):
    started = time.perf_counter()
    assert client.get("/experiments/", query).status_code == 200
    return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["SIGHTBENCH_HOME"] = home
        os.environ.pop("SIGHTBENCH_DATABASE_URL", None)
        setup()
        client = signed_in_client()
        for name, query in VIEWS.items():
            with CaptureQueriesContext(connection) as queries:
                seconds(client, query)
            count = len(queries)
            median = statistics.median(seconds(client, query) for _ in range(REQUESTS))
            print(f"{name:<22}{1000 * median:5.0f} ms, {count} queries")


if __name__ == "__main__":
    main()
