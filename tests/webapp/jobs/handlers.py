"""Small jobs for the queue's tests."""

import errno

from classification.errors import InputError
from webapp.accounts.models import User
from webapp.jobs import services
from webapp.jobs.models import Worker
from webapp.jobs.running import current_job, finishing

FAILURES = {
    "input": InputError("the class cats has one image"),
    "disk": OSError(errno.ENOSPC, "No space left on device"),
    "bug": KeyError("colour"),
}


def queue(handler="succeed", owner=None, on_end="", **arguments):
    return services.enqueue(
        handler=f"{__name__}.{handler}",
        arguments=arguments,
        kind="test",
        title="A job",
        owner=owner,
        on_end=on_end and f"{__name__}.{on_end}",
    )


def worker(name="worker", queue="compute", **fields):
    return Worker.objects.create(name=name, host="test", queue=queue, is_ready=True, **fields)


def succeed(runtime):
    runtime.progress.log("<b>halfway</b>")
    for epoch, loss in [(1, 0.9), (2, 0.7), (2, 0.6)]:
        runtime.progress.epoch({"epoch": epoch, "training_loss": loss})


def fail(runtime, cause):
    raise FAILURES[cause]


def write(runtime, cancelled=False, then_fail=False):
    if cancelled:
        services.cancel(current_job(runtime))
    with finishing(runtime):
        User.objects.create_user("written")
        if then_fail:
            raise InputError("too late")


def report_after_cancel(runtime):
    services.cancel(current_job(runtime))
    runtime.progress.reported -= 2
    runtime.progress.update(0.5)
    User.objects.create_user("written")


def note_end(job):
    User.objects.create_user(f"ended-{job.state}")
