"""Which of a batch's images a model has already seen, and so must not be scored on."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from classification.data.grouping import twins_of
from classification.data.inspection import inspect_file
from classification.data.parallel import map_ahead
from classification.data.sample import Sample
from classification.errors import InputError
from classification.files import home
from classification.model_file import was_trained_on
from classification.progress import Progress
from webapp.datasets.models import Image, ImageFile


def seen_in_training(model: Path, samples: Sequence[Sample], progress: Progress) -> list[bool]:
    """Whether the model learnt from each sample, or from a copy or repeat shot of it.

    A model file holds no pixels, so copies are only found of training images that are stored here.
    """
    exact = was_trained_on(model, (sample.key for sample in samples))
    copies = _copies(_stored_training_files(model), samples, progress)
    return [seen or sample.digest in copies for sample, seen in zip(samples, exact, strict=True)]


def _stored_training_files(model: Path) -> dict[str, str]:
    """Each one's label, by digest."""
    labels = dict(Image.objects.order_by("pk").values_list("file", "label"))
    return dict(compress(labels.items(), was_trained_on(model, labels)))


def _copies(trained: dict[str, str], samples: Sequence[Sample], progress: Progress) -> set[str]:
    others = {sample.digest: sample for sample in samples if sample.digest not in trained}
    if not trained or not others:
        return set()
    stored = ImageFile.objects.values_list("pk", "thumbnail").iterator()
    thumbnails = {key: bytes(own) for key, own in stored if key in trained or key in others}
    unseen = [sample for digest, sample in others.items() if digest not in thumbnails]
    for sample, own in zip(progress.track(unseen), map_ahead(_thumbnail, unseen), strict=True):
        thumbnails[sample.digest] = own
    labels = trained | {digest: sample.label for digest, sample in others.items()}
    readable = {digest: label for digest, label in labels.items() if thumbnails.get(digest)}
    sets, _ = twins_of(readable, thumbnails, known=readable.keys() & trained)
    known = {number for digest, number in sets.items() if digest in trained}
    return {digest for digest in others if sets.get(digest) in known}


def _thumbnail(sample: Sample) -> bytes:
    try:
        return inspect_file(home() / sample.path).thumbnail
    except InputError:  # the file's row will give the reason
        return b""
