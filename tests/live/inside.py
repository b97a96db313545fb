"""What tests do and read inside a live installation, through `Site.call`."""

import psutil
from django.core.files import File
from django.test import Client

from classification.recipe_files import parse_recipe
from tests.live.servers import wait_for
from webapp.accounts.models import User
from webapp.api.tokens import issue
from webapp.classifiers import batches
from webapp.classifiers.models import Prediction
from webapp.datasets.models import Dataset, Upload
from webapp.datasets.uploads import import_file
from webapp.experiments import scheduling
from webapp.experiments import services as experiments
from webapp.experiments.models import Experiment
from webapp.jobs import broker
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, Job, Worker


def sign_in(username):
    client = Client()
    client.force_login(user(username), "django.contrib.auth.backends.ModelBackend")
    return client.cookies["sessionid"].value


def user(username):
    return User.objects.filter(username=username).first() or User.objects.create_user(username)


def token(username):
    return issue(user(username), "test")


def upload(archive):
    with archive.open("rb") as file:
        return import_file(File(file, name=archive.name), owner=user("member")).job_id


def imported(job_id):
    return Upload.objects.get(job=job_id).dataset_id


def samples(dataset_id):
    return Dataset.objects.get(pk=dataset_id).current.samples()


def delete_dataset(pk):
    Dataset.objects.filter(pk=pk).delete()


def submit(dataset_id, recipe, *, owner="member", split="holdout:0.25", seed=0):
    version = Dataset.objects.get(pk=dataset_id).current
    options = {"recipe": parse_recipe(recipe), "method": "custom", "split": split, "seed": seed}
    return experiments.submit(owner=user(owner), version=version, **options).pk


def experiment(pk):
    return Experiment.objects.get(pk=pk)


def model_url(pk):
    """None until the experiment has finished."""
    run = experiment(pk)
    assert not run.error, run.error
    return None if run.is_active else run.model.get_absolute_url()


def unfinished():
    return Experiment.objects.filter(state__in=ACTIVE).count()


def answers(pk):
    """All that two runs with the same result have in common."""
    run = experiment(pk)
    assert run.state == "done", run.error
    assert run.model.path.exists()
    predictions = run.predictions()
    return (
        predictions.keys,
        predictions.top_classes.tolist(),
        predictions.top_probabilities.tolist(),
    )


def cancel(pk):
    scheduling.cancel(experiment(pk))


def retry(pk):
    scheduling.retry(experiment(pk))


def start_batch(pk):
    run = experiment(pk)
    return batches.start_dataset(run.model, run.version, owner=run.owner).job_id


def batch_answers(job_id):
    rows = Prediction.objects.filter(batch__job=job_id).order_by("position")
    return list(rows.values_list("name", "label", "probability"))


def job(pk):
    return Job.objects.get(pk=pk)


def jobs_where(**conditions):
    return list(Job.objects.filter(**conditions))


def workers(**conditions):
    return list(Worker.objects.alive().filter(**conditions))


def wake(times):
    for _ in range(times):
        broker.wake("compute")


def purge_broker():
    with broker.celery_app().connection_for_write() as connection:
        connection.default_channel.queue_purge("compute")


@jobs.serialized()
def suspend_outside_transactions(pid):
    """A process frozen with SQLite's write lock would freeze all the others."""
    process = psutil.Process(pid)
    process.suspend()
    wait_for(lambda: process.status() == psutil.STATUS_STOPPED, "the process to stop")


def busy_workers():
    return [worker.pid for worker in workers(job__isnull=False, pid__isnull=False)]
