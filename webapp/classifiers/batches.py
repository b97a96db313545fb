"""Classifying many images as a job."""

from collections.abc import Collection, Iterator, Sequence
from itertools import batched, groupby
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from PIL import Image

from classification.data.decoding import decode
from classification.data.labelling import ImportOptions, label_images
from classification.data.listing import Entry, is_clutter
from classification.data.sample import Sample
from classification.data.spreadsheets import TABLE_SUFFIXES
from classification.errors import InputError
from classification.files import file_digest, home
from classification.progress import Progress
from classification.runtime import Runtime
from webapp.accounts.models import User
from webapp.classifiers.answering import answer_fields
from webapp.classifiers.models import Batch, Prediction, TrainedModel
from webapp.classifiers.overlap import seen_in_training
from webapp.datasets import uploads
from webapp.datasets.models import DatasetVersion, Upload
from webapp.datasets.staging import received_entries
from webapp.jobs.running import finishing
from webapp.jobs.services import enqueue

ROWS_AT_ONCE = 200
MOST_CLASSES = 5  # whose probabilities a row keeps


def start_upload(model: TrainedModel, upload: Upload) -> Batch:
    """Take over files that came in the way that a data set's do."""
    if upload.job_id or upload.report or not upload.stream_path.exists():
        raise InputError("This upload is closed: start a new one")
    if upload.received != upload.size:
        raise InputError("Not all of the files have arrived")
    batch = Batch(model=model, owner=upload.owner, name=upload.name)
    batch.folder.mkdir(parents=True)
    upload.stream_path.rename(batch.stream_path)
    upload.manifest_path.rename(batch.manifest_path)
    uploads.discard(upload)
    return _start(batch)


def start_archive(model: TrainedModel, file: UploadedFile, *, owner: User) -> Batch:
    upload = uploads.announce([(str(file.name), file.size or 0)], owner=owner)
    uploads.receive(upload, 0, file)
    return start_upload(model, upload)


def start_dataset(model: TrainedModel, version: DatasetVersion, *, owner: User) -> Batch:
    return _start(Batch(model=model, owner=owner, name=str(version), version=version))


@transaction.atomic
def _start(batch: Batch) -> Batch:
    batch.save()
    batch.job = enqueue(
        handler=f"{__name__}.run",
        arguments={"batch_id": batch.pk},
        kind="prediction",
        title=f"Classify {batch}",
        owner=batch.owner,
        url=batch.get_absolute_url(),
    )
    batch.save(update_fields=["job"])
    return batch


def run(runtime: Runtime, batch_id: int) -> None:
    """Rows are saved as they come, so a second attempt carries on where the first stopped."""
    from classification.model import Model  # torch, which the web process must not load

    batch = Batch.objects.filter(pk=batch_id).first()
    if batch is None:
        raise InputError("The batch has been deleted.")
    rows = _rows(batch, runtime.progress.part(0, 0.05))[batch.predictions.count() :]
    answers = Model(batch.model.path, runtime).answers(_images([r for r in rows if not r.error]))

    def answered(row: Prediction) -> Prediction:
        if not row.error:
            vars(row).update(answer_fields(next(answers), most_classes=MOST_CLASSES))
        return row

    done = map(answered, runtime.progress.part(0.05, 1).track(rows))
    for some in batched(done, ROWS_AT_ONCE):
        Prediction.objects.bulk_create(some, ignore_conflicts=True)
    with finishing(runtime):
        transaction.on_commit(lambda: batch.stream_path.unlink(missing_ok=True))


def matching_classes(labels: Collection[str], classes: Sequence[str]) -> dict[str, str]:
    """Each label as the model spells it. If it knows none of them, they were only folders."""
    spelling = {name.casefold(): name for name in classes}
    found = {name: name if name in classes else spelling.get(name.casefold()) for name in labels}
    return {name: found[name] or name for name in labels} if any(found.values()) else {}


def _rows(batch: Batch, progress: Progress) -> list[Prediction]:
    samples, problems = _contents(batch, progress.part(0, 0.5))
    truths = matching_classes({sample.label for sample in samples} - {""}, batch.model.classes)
    known = seen_in_training(batch.model.path, samples, progress.part(0.5, 1))
    rows = [
        Prediction(
            name=sample.name,
            file=sample.path,
            tile=sample.tile,
            truth=truths.get(sample.label, ""),
            trained_on=trained_on,
        )
        for sample, trained_on in zip(samples, known, strict=True)
    ]
    rows += [Prediction(name=entry.name, error=entry.problem) for entry in problems]
    for position, row in enumerate(rows):
        row.model, row.batch, row.owner, row.position = batch.model, batch, batch.owner, position
        row.state = Prediction.State.ANSWERED
    return rows


def _contents(batch: Batch, progress: Progress) -> tuple[list[Sample], list[Entry]]:
    """The files to classify, and those that cannot even be read."""
    if batch.version:
        return sorted(batch.version.samples(), key=lambda s: (s.name, s.key)), []
    if not batch.manifest_path.exists():
        raise InputError(f"The data set {batch} has been deleted.")
    folder = batch.folder / "files"
    folder.mkdir(exist_ok=True)
    received = received_entries(batch.stream_path, batch.manifest_path, folder, progress)
    entries = sorted(entry for entry in received if not is_clutter(entry.name))
    readable = [entry for entry in entries if not entry.problem]
    tables = [entry for entry in readable if entry.suffix in TABLE_SUFFIXES]
    names = [entry.name for entry in readable if entry.seems_an_image()]
    if not names:
        raise InputError(f"There are no images in {batch}.")
    labelling = label_images(names, tables, ImportOptions(), insist=False)
    labels = {name: placement.label for name, placement in labelling.placements.items()}
    samples = [
        Sample(name, _relative(path), file_digest(Path(path)), labels.get(name, ""))
        for name, path, _ in readable
        if name not in labelling.tables
    ]
    return samples, [entry for entry in entries if entry.problem]


def _relative(path: str) -> str:
    return Path(path).relative_to(home()).as_posix()


def _images(rows: Sequence[Prediction]) -> Iterator[Path | Image.Image]:
    """Consecutive tiles of a file share one decoding."""
    for path, run in groupby(rows, lambda row: row.path):
        tiles = [row.tile for row in run]
        if any(tiles):
            yield from map(decode(path).crop, tiles)
        else:
            yield from [path] * len(tiles)
