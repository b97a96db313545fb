"""The ways in. Each ends by queueing an import.

A client announces its files' names and sizes, then sends their bytes, one file after another, as
one stream in batches. A batch says where it starts, so sending it twice does no harm.
"""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from classification.data import limits
from classification.data.labelling import ImportOptions, clean_label
from classification.data.listing import clean_name
from classification.errors import InputError
from webapp.accounts.models import User
from webapp.datasets import demo
from webapp.datasets.models import Dataset, Upload
from webapp.jobs import services as jobs
from webapp.jobs.models import Queue

CHUNK = 1 << 20  # bytes
LONGEST_NAME = 200  # characters

Manifest = Sequence[tuple[str, int]]  # each file's name and size


def announce(
    manifest: Manifest,
    *,
    owner: User,
    name: str = "",
    options: ImportOptions | None = None,
    dataset: Dataset | None = None,
) -> Upload:
    """Begin an upload, unless it is past a limit."""
    if not manifest:
        raise InputError("There are no files to upload")
    size = sum(size for _, size in manifest)
    limits.ENTRIES.check(len(manifest), "The upload")
    limits.ARCHIVE_SIZE.check(size, "The upload")
    manifest = [(clean_name(name), size) for name, size in manifest]
    upload = _create(owner, name or _common_name(manifest), options, dataset, size=size)
    upload.staging.mkdir(parents=True, exist_ok=True)
    upload.manifest_path.write_text(json.dumps(manifest))
    upload.stream_path.write_bytes(b"")
    return upload


def receive(upload: Upload, offset: int, batch: IO[bytes] | Any) -> int:
    """Store a batch, unless there is a gap before it. Returns where the next must start."""
    if upload.job_id or not upload.stream_path.exists():
        raise InputError("This upload is closed: start a new one")
    with upload.stream_path.open("r+b") as stream:
        if 0 <= offset <= stream.seek(0, os.SEEK_END):
            stream.seek(offset)
            while chunk := batch.read(min(CHUNK, upload.size - stream.tell())):
                stream.write(chunk)
        return stream.seek(0, os.SEEK_END)


@transaction.atomic
def start(upload: Upload) -> Upload:
    """Queue the import, once however often this is called."""
    upload = Upload.objects.select_for_update().get(pk=upload.pk)
    if upload.job_id or upload.report:
        return upload
    if upload.size and upload.received != upload.size:
        raise InputError("Not all of the files have arrived")
    upload.job = jobs.enqueue(
        handler="webapp.datasets.importing.run",
        arguments={"upload_id": upload.pk},
        kind="import",
        title=f"Import {upload.name}",
        owner=upload.owner,
        queue=Queue.IMPORT,
        url=upload.get_absolute_url(),
    )
    upload.save(update_fields=["job"])
    return upload


def import_file(
    file: UploadedFile,
    *,
    owner: User,
    name: str = "",
    options: ImportOptions | None = None,
    dataset: Dataset | None = None,
) -> Upload:
    """Import an archive that came in one request."""
    manifest = [(file.name or "upload", file.size or 0)]
    upload = announce(manifest, owner=owner, name=name, options=options, dataset=dataset)
    file.seek(0)
    receive(upload, 0, file)
    return start(upload)


def import_folder(
    folder: str,
    *,
    owner: User,
    name: str = "",
    options: ImportOptions | None = None,
    dataset: Dataset | None = None,
) -> Upload:
    """Copy a folder on the server."""
    if not owner.is_admin:
        raise InputError("Only an admin can import a folder from the server")
    path = permitted_folder(folder)
    return start(_create(owner, name or path.name, options, dataset, folder=str(path)))


def import_demo(*, owner: User) -> Upload:
    return start(_create(owner, demo.NAME, ImportOptions(tile=demo.TILE), None, is_demo=True))


def permitted_folder(folder: str) -> Path:
    path = Path(os.path.realpath(folder))
    if not any(path.is_relative_to(Path(root).resolve()) for root in settings.IMPORT_ROOTS):
        raise InputError(f"{folder} is not under a folder named in SIGHTBENCH_IMPORT_ROOTS")
    if not path.is_dir():
        raise InputError(f"{folder} is not a folder")
    return path


def discard(upload: Upload) -> None:
    """Forget an upload that has not become a version."""
    if upload.job:
        jobs.cancel(upload.job)
    staging = upload.staging
    Upload.objects.filter(pk=upload.pk, report__isnull=True).delete()
    shutil.rmtree(staging, ignore_errors=True)


def _create(
    owner: User, name: str, options: ImportOptions | None, dataset: Dataset | None, **source: Any
) -> Upload:
    options = options or ImportOptions()
    options.check()
    if dataset:
        options = options.model_copy(update={"tile": dataset.tile})
    name = clean_label(name)[:LONGEST_NAME] or "Images"
    return Upload.objects.create(
        owner=owner, name=name, dataset=dataset, options=options.model_dump(), **source
    )


def _common_name(manifest: Manifest) -> str:
    """The name of the one folder or archive that was sent."""
    tops = {name.partition("/")[0] for name, _ in manifest}
    if len(tops) > 1:
        return ""
    return tops.pop() if "/" in manifest[0][0] else Path(tops.pop()).stem.removesuffix(".tar")
