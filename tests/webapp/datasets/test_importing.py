import errno
import json
import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from classification.data.sources import read_source
from classification.errors import InputError
from tests.pictures import encoded, picture, write_classes
from tests.webapp.datasets.helpers import import_zip, make_dataset, run_imports, zipped
from webapp.datasets import editing, importing, uploads
from webapp.datasets.models import Dataset, ImageFile, Upload
from webapp.jobs import services as jobs
from webapp.jobs.models import State


def without_paths(samples):
    return [sample._replace(path="") for sample in samples]


def announce(client, files, **fields):
    manifest = json.dumps([[name, len(content)] for name, content in files.items()]).encode()
    fields["manifest"] = SimpleUploadedFile("manifest", manifest)
    return client.post(reverse("datasets:new"), fields)


def send(client, urls, offset, batch):
    answer = client.post(f"{urls['send']}?offset={offset}", batch, "application/octet-stream")
    return answer.json()["received"]


def upload_files(client, files, **fields):
    urls = announce(client, files, **fields).json()
    send(client, urls, 0, b"".join(files.values()))
    client.post(urls["start"])
    run_imports()
    return Upload.objects.first()


def files_of(folder):
    paths = sorted(folder.rglob("*.png"))
    return {str(path.relative_to(folder.parent)): path.read_bytes() for path in paths}


@pytest.mark.parametrize("tile", [None, 32])
def test_the_web_reads_a_zip_as_the_command_line_reads_its_folder(image_folder, member, tile):
    picture("down", 3).resize((96, 96)).save(image_folder / "down" / "larger.jpg")
    upload = import_zip(image_folder, member, tile=tile)
    source = read_source(image_folder, tile=tile)
    assert without_paths(upload.dataset.current.samples()) == without_paths(source.samples)
    assert upload.report == source.report.model_dump()
    assert upload.report["duplicates"] == [["down/3.png", "down/larger.jpg"]]


def test_files_are_stored_once_by_content_and_nothing_stays_staged(dataset, image_folder, home):
    make_dataset(image_folder, dataset.owner)
    assert {path.name for path in home.glob("images/*/*")} == {
        sample.digest for sample in dataset.current.samples()
    }
    assert not list(home.glob("uploads/*"))


def test_batches_may_be_dropped_or_repeated(image_folder, member, client_of):
    client, files = client_of(member), files_of(image_folder)
    stream, urls = b"".join(files.values()), announce(client, files).json()
    assert send(client, urls, 0, stream[:5000]) == 5000
    assert send(client, urls, 9000, stream[9000:]) == 5000  # the batch before it was lost
    assert "Not all" in client.post(urls["start"]).json()["error"]
    assert send(client, urls, 0, stream[:5000]) == 5000
    assert send(client, urls, 5000, stream[5000:] + b"more than announced") == len(stream)
    assert client.post(urls["start"]).json() == client.post(urls["start"]).json()
    run_imports()
    dataset = Dataset.objects.get()
    assert dataset.name == "patterns"
    assert dataset.current.counts == {"across": 12, "down": 12, "spots": 12}


def test_loose_images_take_their_labels_from_a_table_beside_them(member, client_of):
    files = {f"{n}.png": encoded(picture("down", n)) for n in range(4)}
    files["sheet.csv"] = b"file;label\n0;007\n1;007\n2;b\n3;b\nlost;b\n"
    upload = upload_files(client_of(member), files, name="Mine")
    assert upload.dataset.current.counts == {"007": 2, "b": 2}
    assert "no such image" in client_of(member).get(upload.get_absolute_url()).text


def test_several_archives_count_as_folders(image_folder, member, client_of):
    files = {f"{name}.zip": zipped(image_folder / name).read() for name in ("down", "spots")}
    assert upload_files(client_of(member), files).dataset.current.counts == {
        "down": 12,
        "spots": 12,
    }


def test_an_upload_past_a_limit_is_refused_before_any_byte(member, client_of, monkeypatch):
    monkeypatch.setenv("SIGHTBENCH_MAX_FILES", "2")
    answer = announce(client_of(member), dict.fromkeys("abc", b"x"))
    assert "SIGHTBENCH_MAX_FILES" in answer.json()["error"]
    assert not Upload.objects.exists()


def test_an_archive_past_a_limit_leaves_nothing(image_folder, member, home, monkeypatch):
    monkeypatch.setenv("SIGHTBENCH_MAX_FILES", "10")
    upload = import_zip(image_folder, member)
    assert "over the limit of 10 files" in upload.job.error
    assert not Dataset.objects.exists()
    assert not list(home.glob("images/*/*"))


def test_an_import_without_images_fails_with_the_reasons(member, client_of):
    upload = upload_files(client_of(member), {"a/x.jpg": b"", "b/y.jpg": b"", "b/z.jpg": b"text"})
    assert upload.job.state == State.FAILED
    assert "2 files: the file is empty" in upload.job.error


def test_a_full_disk_imports_nothing_and_a_retry_succeeds(image_folder, member, monkeypatch):
    def full(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(importing, "commit", full)
        upload = import_zip(image_folder, member)
    assert "disk is full" in upload.job.error
    assert (Dataset.objects.count(), ImageFile.objects.count()) == (0, 0)
    jobs.retry(upload.job)
    run_imports()
    assert Dataset.objects.get().current.n_images == 36


def test_adding_a_folder_again_adds_only_what_is_new(dataset, image_folder, member):
    write_classes(image_folder, 2, first_seed=12)
    upload = import_zip(image_folder, member, dataset=dataset)
    assert (dataset.current.number, dataset.current.n_images) == (2, 42)
    assert [skip["reason"] for skip in upload.report["skipped"]] == ["already in this class"] * 36


def test_an_added_copy_joins_its_original_but_ungrouped_twins_stay_apart(dataset, member):
    def add_copy_of(seed):
        copy = encoded(picture("down", seed).resize((80, 80)), "JPEG")
        return importing.add_images(dataset, {f"copy-{seed}.jpg": copy}, "down", user=member)

    def grouped():
        return sorted(dataset.current.images.exclude(group="").values_list("name", flat=True))

    version = add_copy_of(1)
    assert grouped() == ["copy-1.jpg", "down/1.png"]
    editing.ungroup(dataset, version.images.all(), user=member)
    add_copy_of(2)
    assert grouped() == ["copy-2.jpg", "down/2.png"]


def test_an_edit_made_during_an_import_is_kept(dataset, member, monkeypatch):
    store = importing.store_file

    def edit_then_store(sample, *, move):
        editing.rename_classes(dataset, ["down"], "upright", user=member)
        store(sample, move=move)

    monkeypatch.setattr(importing, "store_file", edit_then_store)
    copy = encoded(picture("down", 1), "JPEG")
    version = importing.add_images(dataset, {"copy.jpg": copy}, "spots", user=member)
    assert version.counts == {"across": 12, "spots": 13, "upright": 12}


def test_the_demo_is_one_button(member, client_of):
    page = client_of(member).post(reverse("datasets:demo")).url
    run_imports()
    assert list(Dataset.objects.get().current.counts.values()) == [64] * 6
    assert "Train a model" in client_of(member).get(page).text


def test_a_server_folder_is_copied_without_what_links_lead_to(
    image_folder, tmp_path, admin, settings
):
    settings.IMPORT_ROOTS = [str(image_folder)]
    picture("down", 99).save(tmp_path / "private.png")
    (image_folder / "down" / "link.png").symlink_to(tmp_path / "private.png")
    uploads.import_folder(str(image_folder), owner=admin)
    run_imports()
    assert len(list(image_folder.rglob("*.png"))) == 37
    shutil.rmtree(image_folder)
    upload = Upload.objects.get()
    assert upload.dataset.current.n_images == 36
    assert upload.report["skipped"] == [
        {"file": "down/link.png", "reason": "a link that leads out of the folder"}
    ]


def test_server_folders_are_for_admins_and_under_the_roots(image_folder, admin, member, settings):
    settings.IMPORT_ROOTS = [str(image_folder / "down")]
    with pytest.raises(InputError, match="Only an admin"):
        uploads.import_folder(str(image_folder / "down"), owner=member)
    with pytest.raises(InputError, match="not under"):
        uploads.import_folder(str(image_folder / "down" / ".." / "spots"), owner=admin)
