"""Trained models for the tests of pages and routes, and a classify worker in the test's process."""

import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

import classification
from tests.pictures import encoded, picture, write_classes
from tests.webapp.jobs.handlers import worker
from webapp.classifiers import answering, asking
from webapp.classifiers.services import import_model
from webapp.jobs import broker


def upload(pattern="across", seed=100, name="new.png"):
    return SimpleUploadedFile(name, encoded(picture(pattern, seed)))


def as_upload(path, name=None):
    return SimpleUploadedFile(name or path.name, path.read_bytes())


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """Trained on all of `image_folder`'s images."""
    folder = tmp_path_factory.mktemp("model")
    (folder / "recipe.toml").write_text('features.branches.glcm.descriptor.kind = "glcm"')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIGHTBENCH_HOME", str(folder / "home"))
        images = write_classes(folder / "patterns")
        run = classification.train(images, folder / "recipe.toml", split="all")
    return shutil.copy(run.outcome.model, folder / "patterns.sightbench")


@pytest.fixture
def model(model_file, member):
    return import_model(as_upload(model_file), owner=member)


@pytest.fixture
def classify_worker(db, runtime, monkeypatch, settings):
    """Each message to the classify queue runs its task at once."""
    from workers import classify

    def send(task, queue, *, expires=None, **arguments):
        if task in (asking.CLASSIFY, asking.EXPLAIN, asking.WARM):
            classify.app.tasks[task].run(**arguments)
        return True

    monkeypatch.setattr(broker, "send", send)
    monkeypatch.setattr(classify, "models", answering.WarmModels(runtime, limit=10**9))
    settings.WORKER_TIMEOUT = 3600  # this worker has no heartbeat, and a test may train first
    return worker("classifier", "classify")
