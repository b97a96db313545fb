"""Lets a test strike in the middle of a job, however short the job is.

Python imports this file at start-up in the installations of the fault tests. A trap is a file in
the folder `TRAPS`, named for a kind of job. It springs when such a job is about to put a file in
place or reports progress, and does what the file says:

    hold  write the process id to KIND.held, and wait until the trap is removed
    die   kill the process outright
    full  fail to write, as on a full disk
"""

import errno
import os
import signal
import sys
import time
from pathlib import Path

running = []  # the kind of the job in hand


def spring(*, writing):
    if not running:
        return
    trap = Path(os.environ["TRAPS"], running[0])
    try:
        action = trap.read_text()
    except FileNotFoundError:
        return
    if action == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if action == "full" and writing:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if action == "hold":
        trap.with_suffix(".held").write_text(str(os.getpid()))
        while trap.exists():
            time.sleep(0.02)


def install(**_):
    from webapp.jobs import running as module

    run, update = module.run, module.JobProgress.update

    def watched_run(job, device):
        running.append(job.kind)
        try:
            run(job, device)
        finally:
            running.clear()

    def watched_update(progress, fraction):
        spring(writing=False)
        update(progress, fraction)

    module.run, module.JobProgress.update = watched_run, watched_update
    sys.addaudithook(lambda event, _: event == "os.rename" and spring(writing=True))


if "workers.child" in sys.orig_argv:
    from celery.signals import worker_init

    worker_init.connect(install)
