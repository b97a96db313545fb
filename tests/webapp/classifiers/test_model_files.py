import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

import classification
from classification.bundle import ARRAYS, MANIFEST
from classification.model_file import ModelInfo
from tests.webapp.models import upload
from webapp.classifiers import asking
from webapp.classifiers.models import TrainedModel

MARKUP = "<script>alert(1)</script>"


def repacked(path, entries=None, **changes):
    """The model file with other entries, or other values in its manifest."""
    with zipfile.ZipFile(path) as original:
        contents = {name: original.read(name) for name in original.namelist()}
    contents[MANIFEST] = json.dumps(json.loads(contents[MANIFEST]) | changes)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (contents | (entries or {})).items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def client(client_of, member):
    return client_of(member)


@pytest.fixture
def send(client):
    return lambda content: client.post(
        reverse("classifiers:import"), {"file": SimpleUploadedFile("sent.sightbench", content)}
    )


def test_the_saved_threshold_travels_with_the_file(client, send, model, tmp_path):
    choice = {"percent": "99.9", "good_classes": ["spots"]}
    client.post(reverse("classifiers:save_review", args=[model.pk]), choice)
    content = client.get(reverse("classifiers:file", args=[model.pk])).getvalue()
    (tmp_path / "copy").write_bytes(content)
    assert classification.load(tmp_path / "copy").info.threshold == 0.999
    send(content)
    copy = TrainedModel.objects.first()
    assert (copy.name, copy.threshold, copy.good_classes) == ("sent", 0.999, ["spots"])


def test_trying_a_threshold_shows_its_effect_and_saves_nothing(client, model):
    url = reverse("classifiers:review", args=[model.pk])
    assert client.get(url).context["chosen"].alone == 36
    tried = client.get(url, {"percent": 100, "good_classes": "spots"})
    assert tried.context["chosen"].false_rejects == 12
    assert "Missed defects" in tried.text
    assert client.get(url, {"percent": "nan"}).status_code == 400
    assert TrainedModel.objects.get().threshold is None


FOREIGN_WEIGHTS = [{"source": {"model": "a/b", "file": "../secret-key"}, "checksum": "0" * 64}]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: b"words", "is damaged"),
        (lambda path: path.read_bytes()[:-100], "is damaged"),
        (lambda path: repacked(path, {ARRAYS: b"\x80\x04pickle."}), "is damaged"),
        (lambda path: repacked(path, {MANIFEST: "[" * 10**5}), "is damaged"),
        (lambda path: repacked(path, checksum="0"), "is damaged"),
        (lambda path: repacked(path, classes=["a", "b"]), "is damaged"),
        (lambda path: repacked(path, classes=["a", "a", "b"]), "is damaged"),
        (lambda path: repacked(path, weights=FOREIGN_WEIGHTS), "is damaged"),
        (lambda path: repacked(path, format=2), "made by a newer Sightbench"),
        (lambda path: repacked(path, {"padding": bytes(2 * 10**6)}), "over the limit of 1 MB"),
    ],
)
def test_a_bad_file_is_refused_with_its_reason(send, model_file, home, monkeypatch, spoil, message):
    monkeypatch.setenv("SIGHTBENCH_MAX_MODEL_MB", "1")
    assert message in send(spoil(model_file)).text
    assert not TrainedModel.objects.exists()
    assert list(home.iterdir()) == []


def test_arrays_that_do_not_fit_the_recipe_give_an_answer_that_says_so(
    send, model_file, member, classify_worker
):
    send(repacked(model_file, widths={"glcm": 3}))
    (answer,) = asking.classify(TrainedModel.objects.get(), [upload()], owner=member)
    assert "is damaged" in answer.error


def test_nothing_in_a_file_is_shown_as_markup(client, send, model_file, member, classify_worker):
    count = len(ModelInfo.read(model_file).references.keys)
    table = {"kind": "table", "title": MARKUP, "columns": [MARKUP], "rows": [[MARKUP]]}
    references = {part: [MARKUP] * count for part in ("keys", "names", "labels")}
    send(repacked(model_file, classes=[MARKUP, "b", "c"], exhibits=[table], references=references))
    model = TrainedModel.objects.get()
    asking.classify(model, [upload()], owner=member)
    for name in ("detail", "about", "review"):
        page = client.get(reverse(f"classifiers:{name}", args=[model.pk])).text
        assert "&lt;script&gt;alert(1)" in page
        assert MARKUP not in page


def test_deleting_a_model_removes_its_files(
    client, model, member, classify_worker, django_capture_on_commit_callbacks
):
    asking.classify(model, [upload()], owner=member)
    with django_capture_on_commit_callbacks(execute=True):
        client.post(reverse("classifiers:delete", args=[model.pk]))
    assert not model.folder.exists()
