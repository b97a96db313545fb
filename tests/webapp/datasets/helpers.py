import io
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile

from classification.data.labelling import ImportOptions
from webapp.datasets import uploads
from webapp.jobs.models import Queue, Worker
from webapp.jobs.running import run_ready


def zipped(folder):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return SimpleUploadedFile(f"{folder.name}.zip", buffer.getvalue())


def run_imports():
    worker = Worker.objects.create(name="inline-import", host="test", queue=Queue.IMPORT)
    run_ready(worker.name, "cpu")
    worker.delete()


def import_zip(folder, owner, *, dataset=None, **options):
    upload = uploads.import_file(
        zipped(folder), owner=owner, dataset=dataset, options=ImportOptions(**options)
    )
    run_imports()
    upload.refresh_from_db()
    return upload


def make_dataset(folder, owner, **options):
    upload = import_zip(folder, owner, **options)
    assert upload.dataset, upload.job.error
    return upload.dataset
