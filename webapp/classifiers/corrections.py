"""Turning a wrong answer into a training image."""

import io

from classification.data.sample import Sample
from classification.errors import InputError
from classification.files import file_digest
from webapp.accounts.models import User
from webapp.classifiers.models import Prediction
from webapp.datasets.editing import class_name, relabel
from webapp.datasets.importing import add_images
from webapp.datasets.models import Dataset, DatasetVersion


def correct(prediction: Prediction, *, label: str, dataset: Dataset, user: User) -> DatasetVersion:
    """Put the image in that class. If the data set has it already, it moves: no copy is made."""
    if not prediction.path.is_file():
        raise InputError("The image has been deleted.")
    label, version = class_name(label), dataset.current
    digest = file_digest(prediction.path)
    key = Sample("", "", digest, tile=prediction.tile).key
    present = (
        version.images.filter(key=key) if prediction.tile else version.images.filter(file=digest)
    )
    if not present.exists():
        version = add_images(dataset, {prediction.name: _content(prediction)}, label, user=user)
    elif present.exclude(label=label).exists():
        version = relabel(dataset, present, label, user=user)
    prediction.truth = label
    if user.manages(prediction):
        prediction.save(update_fields=["truth"])
    return version


def _content(prediction: Prediction) -> bytes:
    if not prediction.tile:
        return prediction.path.read_bytes()
    prediction.image().save(file := io.BytesIO(), "PNG")
    return file.getvalue()
