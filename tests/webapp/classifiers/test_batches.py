import csv
import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from tests.pictures import encoded, picture, write_classes
from tests.webapp.datasets.helpers import make_dataset
from webapp.classifiers import batch_results, services
from webapp.classifiers.models import Batch, TrainedModel
from webapp.jobs.models import Job
from webapp.jobs.services import requeue


def png(pattern, seed=100):
    return encoded(picture(pattern, seed))


def send(client, model, files):
    """As the upload script does."""
    listing = json.dumps([(name, len(content)) for name, content in files.items()])
    announce = reverse("classifiers:announce", args=[model.pk])
    urls = client.post(announce, {"manifest": SimpleUploadedFile("blob", listing.encode())}).json()
    client.post(f"{urls['send']}?offset=0", b"".join(files.values()), "application/octet-stream")
    return client.post(urls["start"]).json()["page"]


@pytest.fixture
def client(client_of, member):
    return client_of(member)


@pytest.fixture
def batch_of(client, model, run_jobs):
    def run(files):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        send(client, model, {"photos.zip": content.getvalue()})
        run_jobs()
        return Batch.objects.first()

    return run


def table(client, batch):
    content = client.get(reverse("classifiers:batch_table", args=[batch.pk])).getvalue()
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def sorted_zip(client, batch):
    response = client.get(reverse("classifiers:batch_zip", args=[batch.pk]))
    return zipfile.ZipFile(io.BytesIO(response.getvalue()))


def test_each_file_is_one_row_and_a_bad_one_has_its_reason(client, batch_of):
    files = {"=1.png": png("down"), "cut.png": png("down")[:200], "z.png": png("spots")}
    batch = batch_of(files | {".DS_Store": b"", "notes.doc": b"words"})
    assert [(row["file"], row["label"], row["error"][:13]) for row in table(client, batch)] == [
        ("'=1.png", "down", ""),
        ("cut.png", "", "damaged image"),
        ("notes.doc", "", "not an image "),
        ("z.png", "spots", ""),
    ]
    assert "Accuracy" not in client.get(batch.get_absolute_url()).text


def test_labels_are_matched_by_name_and_training_images_do_not_count(client, batch_of):
    files = {
        "Spots/right.png": png("spots"),
        "Spots/wrong.png": png("down"),
        "down/right.png": png("down", 101),
        "down/trained.png": png("down", 0),
        "zebra/unknown.png": png("across"),
    }
    batch = batch_of(files)
    scores = batch_results.scores(batch)
    assert scores.new[:3] == (3, pytest.approx(2 / 3), 0.75)
    assert (scores.trained_on.n_images, scores.unknown_labels) == (1, [("zebra", 1)])
    assert "Left out: 1 image that" in client.get(batch.get_absolute_url()).text

    def shown(**filters):
        return [row.name for row in client.get(batch.get_absolute_url(), filters).context["page"]]

    assert shown(show="wrong") == ["Spots/wrong.png"]
    assert shown(label="across") == ["zebra/unknown.png"]


def test_a_resized_copy_of_a_training_image_does_not_count(batch_of, image_folder, member):
    make_dataset(image_folder, member)
    copy = encoded(picture("down", 0).resize((96, 96)), "JPEG")
    files = {"down/copy.jpg": copy, "down/cut.jpg": copy[:200], "spots/new.png": png("spots")}
    assert [row.trained_on for row in batch_results.selected(batch_of(files))] == [1, 0, 0]


def test_a_label_table_gives_the_truth(batch_of):
    labels = "file,label\na.png,down\nb.png,across\n"
    batch = batch_of({"a.png": png("down"), "b.png": png("spots"), "labels.csv": labels})
    assert batch.predictions.count() == 2
    assert batch_results.scores(batch).new.accuracy == 0.5


def test_the_zip_sorts_every_file_by_its_answer(client, model, batch_of):
    files = {"a/1.png": png("down"), "b/1.png": png("down", 101), "bad.png": b"words"}
    batch = batch_of(files)
    archive = sorted_zip(client, batch)
    assert archive.namelist() == ["down/1.png", "down/1 (2).png", "_unreadable/bad.png"]
    assert [archive.read(name) for name in archive.namelist()] == list(files.values())
    services.set_review(model, threshold=1)
    assert sorted_zip(client, batch).namelist()[0] == "_review/down/1.png"


def test_a_class_name_cannot_lead_out_of_the_zip(client, batch_of):
    batch = batch_of({"1.png": png("down")})
    batch.predictions.update(label="../..")
    assert sorted_zip(client, batch).namelist() == ["_._._/1.png"]


def test_a_second_attempt_completes_the_rows_of_the_first(batch_of, run_jobs):
    batch = batch_of({"1.png": png("down"), "2.png": png("spots"), "3.png": png("across")})
    first = batch.predictions.get(position=0)
    batch.predictions.exclude(pk=first.pk).delete()
    requeue(Job.objects.all())
    run_jobs()
    rows = list(batch_results.selected(batch))
    assert [row.label for row in rows] == ["down", "spots", "across"]
    assert rows[0] == first


@pytest.mark.parametrize("files", [{}, {"notes.doc": b"words"}])
def test_an_archive_without_images_fails_in_plain_words(client, batch_of, files):
    assert "There are no images in photos." in client.get(batch_of(files).get_absolute_url()).text


def test_deleting_a_model_stops_its_batches(client, model):
    send(client, model, {"photos.zip": b"never read"})
    TrainedModel.objects.all().delete()
    assert Job.objects.get().state == "cancelled"


def test_a_folder_goes_in_like_an_archive(client, model, run_jobs):
    page = send(client, model, {"line/down/1.png": png("down"), "line/spots/1.png": png("spots")})
    run_jobs()
    assert client.get(page).context["scores"].new[:2] == (2, 1)


def test_the_tiles_of_a_data_set_are_classified_one_by_one(
    client, model, member, tmp_path, run_jobs
):
    folder = write_classes(tmp_path / "large", 1, first_seed=100, size=(128, 64))
    dataset = make_dataset(folder, member, tile=64)
    client.post(reverse("classifiers:start_dataset", args=[model.pk]), {"dataset": dataset.pk})
    run_jobs()
    batch = Batch.objects.get()
    assert batch_results.scores(batch).new[:2] == (6, 1)
    archive = sorted_zip(client, batch)
    assert [Image.open(archive.open(name)).size for name in archive.namelist()] == [(64, 64)] * 6
