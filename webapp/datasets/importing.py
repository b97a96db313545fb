"""The import itself: read the files, find their twins, store them and make a version."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

from classification.data.findings import write_report
from classification.data.grouping import group_samples
from classification.data.labelling import ImportOptions
from classification.data.listing import Entry, clean_name
from classification.data.report import CLUTTER, Skipped
from classification.data.sample import Sample
from classification.data.sources import Reading, read_entries
from classification.data.wording import counted
from classification.errors import InputError
from classification.files import home
from classification.progress import SILENT, Progress
from classification.runtime import Runtime
from webapp.accounts.models import User
from webapp.datasets import demo
from webapp.datasets.editing import class_name
from webapp.datasets.models import Dataset, DatasetVersion, ImageFile, Upload
from webapp.datasets.staging import entries_of
from webapp.datasets.storage import store_file, store_lock
from webapp.datasets.versions import BATCH, commit, locked
from webapp.jobs.running import finishing


def run(runtime: Runtime, upload_id: int) -> None:
    """The handler of an import job."""
    progress = runtime.progress
    upload = Upload.objects.filter(pk=upload_id).first()
    if upload is None:
        raise InputError("The upload, or the data set that it was for, has been deleted")
    with _scratch() as scratch:
        entries = entries_of(upload, scratch, progress.part(0, 0.2))
        progress.log(f"Reading {counted(len(entries), 'file')}")
        options = ImportOptions.model_validate(upload.options)
        reading = read_entries(entries, options, progress=progress.part(0.2, 0.7))
        progress.log("Looking for copies and repeat shots")
        plan = Plan(reading, upload.dataset, progress.part(0.7, 0.85))
        progress.log(f"Storing {counted(len(reading.files), 'image')}")
        with (
            plan.stored(move=not upload.folder, progress=progress.part(0.85, 1)),
            finishing(runtime),
        ):
            upload.dataset = upload.dataset or _new_dataset(upload, options)
            plan.commit(upload.dataset, upload.owner)
            upload.report = plan.report.model_dump()
            upload.save(update_fields=["dataset", "report"])
    shutil.rmtree(upload.staging, ignore_errors=True)


def add_images(
    dataset: Dataset, files: Mapping[str, bytes], label: str, *, user: User
) -> DatasetVersion:
    """Add a few images to one class at once, without a job."""
    options = ImportOptions(label=class_name(label), tile=dataset.tile)
    with _scratch() as scratch:
        entries = []
        for number, (name, content) in enumerate(files.items()):
            entries.append(Entry(clean_name(name).lstrip("."), str(scratch / str(number))))
            Path(entries[-1].path).write_bytes(content)
        plan = Plan(read_entries(entries, options), dataset)
        with plan.stored(move=True):
            return plan.commit(dataset, user)


class Plan:
    """What a reading would do to a data set, worked out before anything is locked."""

    def __init__(
        self, reading: Reading, dataset: Dataset | None, progress: Progress = SILENT
    ) -> None:
        self.reading = reading
        self._compare(dataset.current if dataset else None, progress)

    @contextmanager
    def stored(self, *, move: bool, progress: Progress = SILENT) -> Iterator[None]:
        """Store the files, and keep them from being cleared away as unused."""
        with store_lock():
            for sample in progress.track({s.digest: s for s in self.reading.samples}.values()):
                store_file(sample, move=move)
            yield

    def commit(self, dataset: Dataset, user: User | None) -> DatasetVersion:
        with locked(dataset):
            if (latest := dataset.versions.first()) != self.base:  # edited in the meantime
                self._compare(latest, SILENT)
            for files in batched(self.reading.files.values(), BATCH):
                rows = [ImageFile(file.digest, file.size, file.thumbnail) for file in files]
                ImageFile.objects.bulk_create(rows, ignore_conflicts=True)
            summary = (
                f"{'Added' if latest else 'Imported'} {counted(self.report.n_images, 'image')}"
            )
            return commit(
                dataset, retired=self.retired, added=self.added, summary=summary, user=user
            )

    def _compare(self, base: DatasetVersion | None, progress: Progress) -> None:
        settled = {image.pk: image.sample() for image in base.images.iterator()} if base else {}
        new, skipped = _without_repeats(self.reading, list(settled.values()))
        if not new:
            raise InputError(_why_nothing(skipped))
        thumbnails = {digest: file.thumbnail for digest, file in self.reading.files.items()}
        if base:
            files = ImageFile.objects.filter(pk__in=base.images.values("file"))
            thumbnails |= {key: bytes(t) for key, t in files.values_list("digest", "thumbnail")}
        grouping = group_samples(new, thumbnails, settled=list(settled.values()), progress=progress)
        regrouped = {
            pk: after
            for (pk, before), after in zip(settled.items(), grouping.samples, strict=False)
            if after != before
        }
        self.base = base
        self.retired = list(regrouped)
        self.added = [*regrouped.values(), *grouping.samples[len(settled) :]]
        self.report = write_report(new, grouping, self.reading.labelling, skipped)


@contextmanager
def _scratch() -> Iterator[Path]:
    """A folder on the same disk as the store, so that files can be moved there."""
    parent = home() / "uploads"
    parent.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix="scratch-", dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _new_dataset(upload: Upload, options: ImportOptions) -> Dataset:
    return Dataset.objects.create(
        name=upload.name,
        owner=upload.owner,
        tile=options.tile,
        description=demo.DESCRIPTION if upload.is_demo else "",
    )


def _without_repeats(reading: Reading, settled: list[Sample]) -> tuple[list[Sample], list[Skipped]]:
    """Adding a folder again adds only what is new in it."""
    present = {(sample.key, sample.label) for sample in settled}
    new = [sample for sample in reading.samples if (sample.key, sample.label) not in present]
    repeats = {sample.name for sample in reading.samples} - {sample.name for sample in new}
    skipped = [Skipped(file=name, reason="already in this class") for name in repeats]
    return new, reading.skipped + skipped


def _why_nothing(skipped: list[Skipped]) -> str:
    reasons = Counter(skip.reason for skip in skipped if skip.reason != CLUTTER)
    if not reasons:
        return "There are no images to import"
    causes = "; ".join(f"{counted(n, 'file')}: {reason}" for reason, n in reasons.most_common(3))
    return f"No image could be imported ({causes})"
