"""Turning a wrong answer into a training image."""

import io

from classification.data.labelling import clean_label
from classification.errors import InputError
from webapp.accounts.models import User
from webapp.classifiers.models import Prediction
from webapp.datasets.models import Dataset, DatasetVersion


def correct(prediction: Prediction, *, label: str, dataset: Dataset, user: User) -> DatasetVersion:
    raise InputError("not yet")
