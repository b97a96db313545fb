"""What is read from stored things: once by the version that wrote them, then by each later one."""

import hashlib
from contextlib import contextmanager
from unittest.mock import patch

import classification
from classification.devices import fast_dtype


@contextmanager
def in_float32():
    """So that the answers do not depend on the processor."""
    with patch("torch.cpu._is_avx512_bf16_supported", return_value=False):
        fast_dtype.cache_clear()
        yield
    fast_dtype.cache_clear()


def answers(model_file, folder):
    images = sorted(folder.glob("asked/*"))
    return [each.probabilities for each in classification.load(model_file).predict(images)]


def pages():
    """Opens each thing's page in the present installation, and gives the facts that must last."""
    from django.test import Client

    from classification.files import home
    from webapp.accounts.models import User
    from webapp.classifiers.models import Batch, Prediction, TrainedModel
    from webapp.datasets.models import DatasetVersion, Upload
    from webapp.experiments.models import Experiment, FeatureConfig, Sweep

    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
    for table in (DatasetVersion, Upload, FeatureConfig, Sweep, Experiment, TrainedModel, Batch):
        statuses = {client.get(row.get_absolute_url()).status_code for row in table.objects.all()}
        assert statuses == {200}, table

    def described(sample):
        return [
            sample.name,
            sample.label,
            hashlib.sha256((home() / sample.path).read_bytes()).hexdigest(),
        ]

    return {
        "versions": [list(map(described, v.samples())) for v in DatasetVersion.objects.all()],
        "runs": [
            [run.name, run.accuracy, run.result().confusion, run.predictions().answers.tolist()]
            for run in Experiment.objects.all()
        ],
        "models": [
            [m.info.classes, m.threshold, m.good_classes] for m in TrainedModel.objects.all()
        ],
        "answers": [[row.name, row.label, row.probability] for row in Prediction.objects.all()],
    }
