"""Deleting data sets, and seeing and reclaiming disk space."""

import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.utils import timezone
from filelock import Timeout

from classification.errors import InputError
from classification.files import home, remove_abandoned
from classification.store import Store
from webapp.datasets import uploads
from webapp.datasets.models import Dataset, DatasetVersion, Image, ImageFile, Upload
from webapp.datasets.storage import folder_size, store_lock
from webapp.datasets.versions import locked
from webapp.experiments.models import Experiment
from webapp.experiments.scheduling import cache_in_use
from webapp.jobs.models import Job, Queue, State

ABANDONED_AFTER = timedelta(days=1)
PATIENCE = 2  # seconds that a request waits for an import to finish storing
IN_USE = 600  # seconds for which a request may still be working in its scratch folder


@dataclass(frozen=True)
class Dependents:
    """What deleting a data set touches."""

    experiments: list[Experiment]  # they keep their scores and models, but cannot run again
    running: int  # of those, which will fail
    models: int
    freed: int  # bytes


def dependents(dataset: Dataset) -> Dependents:
    experiments = Experiment.objects.filter(version__dataset=dataset)
    shared = Image.objects.filter(file=OuterRef("pk")).exclude(dataset=dataset)
    return Dependents(
        list(experiments),
        running=sum(experiment.is_active for experiment in experiments),
        models=experiments.exclude(model=None).count(),
        freed=_size(_files_of(dataset).filter(~Exists(shared))),
    )


def delete(dataset: Dataset) -> None:
    for upload in dataset.uploads.filter(report__isnull=True):
        uploads.discard(upload)
    dataset.delete()
    with suppress(InputError):  # the files stay until space is next reclaimed
        remove_unused_files()


def dataset_size(dataset: Dataset) -> int:
    """The bytes of all its versions' files, some of which other data sets may share."""
    return _size(_files_of(dataset))


def usage() -> dict[str, int]:
    """Bytes by kind."""
    root = home()
    folders = {
        "Cache": "cache",
        "Models": "models",
        "Pretrained networks": "pretrained",
        "Uploads": "uploads",
        "Results": "results",
    }
    sizes = {title: folder_size(root / name) for title, name in folders.items()}
    rest = set(root.iterdir()) - {root / name for name in (*folders.values(), "images")}
    other = sum(folder_size(path) if path.is_dir() else path.lstat().st_size for path in rest)
    return {"Images": _size(ImageFile.objects.all()), **sizes, "Other": other}


def unused_versions(dataset: Dataset) -> QuerySet[DatasetVersion]:
    """Old versions that no experiment needs."""
    return dataset.versions.filter(experiments=None, number__lt=dataset.current.number)


def forget_old_versions(datasets: QuerySet[Dataset]) -> int:
    """Drop unused versions and the files that only they had. Returns the bytes freed."""
    for dataset in datasets:
        with locked(dataset):
            unused_versions(dataset).delete()
            having = dataset.versions.filter(
                number__gte=OuterRef("added_in"), number__lt=OuterRef("removed_in")
            )
            dataset.images.exclude(removed_in=None).filter(~Exists(having)).delete()
    return remove_unused_files()


def remove_unused_files() -> int:
    """Delete the stored files that no version has. Returns the bytes freed."""
    try:
        with store_lock(PATIENCE):
            ImageFile.objects.filter(~Exists(Image.objects.filter(file=OuterRef("pk")))).delete()
            used = set(ImageFile.objects.values_list("pk", flat=True))
            unused = [path for path in home().glob("images/*/*") if path.name not in used]
            freed = sum(path.stat().st_size for path in unused)
            for path in unused:
                path.unlink()
    except Timeout:
        raise InputError("An import is storing its images: try again when it is done") from None
    for path in home().glob("cache/thumbnails/*/*"):
        if path.name.partition("-")[0] not in used:
            path.unlink(missing_ok=True)
    return freed


def remove_leftovers() -> int:
    """Delete unused and half-written files, and dead uploads. Returns the bytes freed."""
    before = folder_size(home())
    remove_abandoned(home())
    abandoned = Q(job=None, created_at__lt=timezone.now() - ABANDONED_AFTER)
    ended = Q(job__state__in=[State.FAILED, State.CANCELLED])
    for upload in Upload.objects.filter(abandoned | ended, report__isnull=True):
        uploads.discard(upload)
    waiting = {upload.staging for upload in Upload.objects.filter(report__isnull=True)}
    if not Job.objects.active().filter(queue=Queue.IMPORT).exists():
        for folder in set(home().glob("uploads/*")) - waiting:
            if time.time() - folder.stat().st_mtime > IN_USE:
                shutil.rmtree(folder, ignore_errors=True)
    remove_unused_files()
    return max(0, before - folder_size(home()))


def clear_cache() -> int:
    """Keep only what running experiments need. Returns the bytes freed."""
    return Store().evict(0, keep=cache_in_use())


def _files_of(dataset: Dataset) -> QuerySet[ImageFile]:
    return ImageFile.objects.filter(pk__in=dataset.images.values("file"))


def _size(files: QuerySet[ImageFile]) -> int:
    return files.aggregate(total=Sum("size"))["total"] or 0
