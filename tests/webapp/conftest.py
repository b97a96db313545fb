import pytest
from django.test import Client

from webapp.accounts.models import Role, User
from webapp.jobs.models import Job, Queue, State, Worker
from webapp.jobs.running import run_ready

PASSWORD = "correct horse battery"


@pytest.fixture
def viewer(db):
    return User.objects.create_user("viewer", PASSWORD, Role.VIEWER)


@pytest.fixture
def member(db):
    return User.objects.create_user("member", PASSWORD, Role.MEMBER)


@pytest.fixture
def teammate(db):
    return User.objects.create_user("teammate", PASSWORD, Role.MEMBER)


@pytest.fixture
def admin(db):
    return User.objects.create_user("admin", PASSWORD, Role.ADMIN)


@pytest.fixture
def client_of():
    def signed_in(user):
        client = Client()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def run_jobs(db):
    """Runs the queued jobs, and all that they lead to, in this process as a worker would."""

    def run():
        while job := Job.objects.filter(state=State.QUEUED).first():
            worker = Worker.objects.create(name="inline", host="test", queue=Queue(job.queue))
            run_ready(worker.name, "cpu")
            worker.delete()

    return run
