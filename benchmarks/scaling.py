"""Two workers against one, and a soak in which workers are killed.

    python -m benchmarks.scaling workers DATA [--recipe quick] [--split per-class:100]
    python -m benchmarks.scaling soak [--experiments 200] [--kill-every 20]

Each starts an installation of its own. With --scaled-out it uses PostgreSQL and Redis.
"""

import argparse
import os
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from webapp.serve import setup


def compare_workers(lab, options):
    from classification.recipe_files import load_recipe, to_toml
    from tests.live import inside
    from tests.live.servers import wait_for

    importer = lab.launch("worker", "--queue", "import")
    archive = Path(shutil.make_archive(lab.folder / "data", "zip", options.data))
    job = lab.ended(inside.job, lab.call(inside.upload, archive))
    importer.terminate()
    dataset, recipe = lab.call(inside.imported, job.pk), to_toml(load_recipe(options.recipe))

    def run():
        lab.reset()
        started = time.perf_counter()
        pk = lab.call(inside.submit, dataset, recipe, split=options.split)
        while lab.call(inside.unfinished):
            time.sleep(0.25)
        return time.perf_counter() - started, lab.answers(pk)

    runs = []
    for count, core in enumerate(psutil.Process().cpu_affinity()[:2], start=1):
        worker = lab.launch("worker", "--queue", "compute", "--device", "cpu")
        psutil.Process(worker.pid).cpu_affinity([core])
        wait_for(lambda n=count: len(lab.call(inside.workers, queue="compute", is_ready=True)) == n)
        runs.append(run())
        print(f"{count} one-core worker(s): {runs[-1][0]:.1f} s", flush=True)
    (one, first), (two, second) = runs
    print(f"speed-up {one / two:.2f}; the same probabilities: {first == second}")
    return first == second


def soak(lab, options):
    from tests.live import inside

    lab.launch("worker", "--queue", "import")
    lab.launch("worker", "--queue", "compute", "--device", "cpu", "--device", "cpu")
    lab.prepare()
    lab.reset()
    started, kills = time.perf_counter(), 0
    runs = [lab.submit(seed=n, owner=f"user{n % 3}") for n in range(options.experiments)]
    while lab.call(inside.unfinished):
        time.sleep(0.5)
        if time.perf_counter() - started > (kills + 1) * options.kill_every:
            for victim in random.sample(busy := lab.call(inside.busy_workers), min(1, len(busy))):
                with suppress(ProcessLookupError):
                    os.kill(victim, signal.SIGKILL)
                    kills += 1
    states = Counter(lab.call(inside.experiment, pk).state for pk in runs)
    same = lab.answers(runs[0]) == lab.expected
    print(f"{dict(states)} in {time.perf_counter() - started:.0f} s, with {kills} workers killed")
    print(f"the run that has an undisturbed twin agrees with it: {same}")
    return same and states == {"done": len(runs)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scaled-out", action="store_true")
    commands = parser.add_subparsers(required=True)
    workers = commands.add_parser("workers")
    workers.add_argument("data", type=Path)
    workers.add_argument("--recipe", default="quick")
    workers.add_argument("--split", default="per-class:100")
    workers.set_defaults(measure=compare_workers)
    soaking = commands.add_parser("soak")
    soaking.add_argument("--experiments", type=int, default=200)
    soaking.add_argument("--kill-every", type=float, default=20, help="seconds")
    soaking.set_defaults(measure=soak)
    options = parser.parse_args()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["SIGHTBENCH_HOME"] = str(folder / "unused")
        setup()  # the installation's answers are Django objects
        from tests.live.lab import Lab
        from tests.live.servers import Postgres, Redis

        variables = {}
        if options.scaled_out:
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            variables["SIGHTBENCH_DATABASE_URL"] = postgres.create_database("benchmark")
            variables["SIGHTBENCH_BROKER_URL"] = redis.url
        lab = stack.enter_context(Lab(folder / "lab", **variables))
        raise SystemExit(not options.measure(lab.serve("--no-workers"), options))


if __name__ == "__main__":
    main()
