"""Making a data set's next version."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched

from django.db import transaction
from django.db.models import Count

from classification.data.sample import Sample
from classification.errors import InputError
from webapp.accounts.models import User
from webapp.datasets.models import Dataset, DatasetVersion, Image

BATCH = 900  # values in one query, which every database allows


@contextmanager
def locked(dataset: Dataset) -> Iterator[None]:
    """A transaction in which nobody else changes the data set."""
    with transaction.atomic():
        if not Dataset.objects.select_for_update().filter(pk=dataset.pk).first():
            raise InputError(f"The data set {dataset} has been deleted")
        yield


def commit(
    dataset: Dataset,
    *,
    retired: Sequence[int] = (),
    added: Sequence[Sample] = (),
    summary: str,
    user: User | None,
) -> DatasetVersion:
    """Retire images by id and add samples whose files are stored. The caller holds `locked`."""
    last = dataset.versions.first()
    version = DatasetVersion(
        dataset=dataset, number=last.number + 1 if last else 1, summary=summary, author=user
    )
    for ids in batched(retired, BATCH):
        Image.objects.filter(pk__in=ids).update(removed_in=version.number)
    for samples in batched(sorted(added, key=lambda sample: (sample.label, sample.name)), BATCH):
        Image.objects.bulk_create(_row(sample, version) for sample in samples)
    version.counts = dict(
        version.images.values_list("label").annotate(Count("pk")).order_by("label")
    )
    version.n_images = sum(version.counts.values())
    version.save()
    return version


def _row(sample: Sample, version: DatasetVersion) -> Image:
    return Image(
        dataset_id=version.dataset_id,
        file_id=sample.digest,
        key=sample.key,
        name=sample.name,
        label=sample.label,
        part=sample.part,
        group=sample.group,
        twins=sample.twins,
        added_in=version.number,
    )
