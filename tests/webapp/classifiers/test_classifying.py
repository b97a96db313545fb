import io
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from tests.pictures import encoded
from tests.webapp.models import as_upload, upload
from webapp.classifiers import answering, asking, services
from webapp.classifiers.models import PATIENCE, Prediction
from webapp.jobs import broker


@pytest.fixture
def client(client_of, viewer):
    return client_of(viewer)


@pytest.fixture
def ask(client, model):
    return lambda *files: client.post(
        reverse("classifiers:classify", args=[model.pk]), {"image": files}
    )


@pytest.fixture
def slow_worker(classify_worker, monkeypatch):
    """Alive, but it takes no message."""
    monkeypatch.setattr(broker, "send", lambda *_, **__: True)
    return classify_worker


def test_an_image_gets_its_class_and_similar_training_images(ask, classify_worker):
    page = ask(upload("spots")).text
    answer = Prediction.objects.get()
    assert "<h2>spots " in page
    assert sum(probability for _, probability in answer.ranking) == pytest.approx(1)
    assert {label for _, _, label in answer.similar} == {"spots"}
    assert answer.similar[0][1] in page
    assert "For review" not in page


def test_a_bad_file_gets_its_reason_and_spoils_no_other(ask, classify_worker):
    page = ask(SimpleUploadedFile("<b>.png", b"words"), upload("down")).text
    assert "Not an image in a known format" in page
    assert "&lt;b&gt;.png" in page
    assert "<h2>down " in page


def test_an_unfamiliar_image_is_not_given_a_class(ask, classify_worker):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64), dtype="uint8"))
    page = ask(SimpleUploadedFile("noise.png", encoded(noise))).text
    assert "<h2>Unfamiliar image</h2>" in page
    assert "For review" in page


def test_an_answer_below_the_threshold_is_marked(ask, client, model, classify_worker):
    ask(upload())
    answer = Prediction.objects.get()
    for threshold, marked in [(answer.probability, False), (answer.probability + 1e-6, True)]:
        services.set_review(model, threshold=threshold)
        assert ("For review" in client.get(answer.get_absolute_url()).text) == marked
        assert Prediction.objects.for_review().exists() == marked


def test_with_no_worker_the_page_says_so_and_keeps_nothing(ask, client, model):
    assert "No classify worker is running" in client.get(model.get_absolute_url()).text
    response = ask(upload())
    assert (response.status_code, response.text) == (503, asking.NO_WORKER)
    assert not Prediction.objects.exists()


def test_an_unreachable_broker_is_reported(ask, model, classify_worker, monkeypatch):
    monkeypatch.setattr(broker, "send", lambda *_, **__: False)
    assert "broker is out of reach" in ask(upload()).text
    assert not any((model.folder / "images").iterdir())


def test_a_late_answer_reaches_the_page_that_keeps_asking(
    client, model, viewer, slow_worker, runtime
):
    (prediction,) = asking.classify(model, [upload("down")], owner=viewer, wait=0)
    assert "Classifying…" in client.get(prediction.get_absolute_url()).text
    answering.answer_waiting(answering.WarmModels(runtime, 0))
    assert "<h2>down " in client.get(prediction.get_absolute_url()).text


def test_nobody_waits_for_an_answer_that_cannot_come(model, viewer, slow_worker):
    lost, orphaned = asking.classify(model, [upload(), upload()], owner=viewer, wait=0)
    lost.created_at -= PATIENCE
    assert asking.settled(lost).error == asking.NO_ANSWER
    slow_worker.delete()
    assert asking.settled(orphaned).error == asking.NO_WORKER


def test_evidence_is_drawn_on_request(ask, client, classify_worker):
    ask(upload())
    pk = Prediction.objects.get().pk
    assert "Looking for" in client.post(reverse("classifiers:explain", args=[pk])).text
    assert "Show the evidence" in client.get(reverse("classifiers:prediction", args=[pk])).text
    plain, lit = (
        Image.open(io.BytesIO(client.get(reverse("classifiers:picture", args=[pk]) + q).content))
        for q in ("", "?evidence")
    )
    assert plain.size == lit.size
    assert np.mean(lit) < np.mean(plain)


def test_evidence_gives_way_to_waiting_images(model, viewer, slow_worker, runtime):
    models = answering.WarmModels(runtime, 10**9)
    first, second = asking.classify(model, [upload(), upload("down")], owner=viewer, wait=0)
    answering.record_evidence(first.pk, models)
    second.refresh_from_db()
    assert second.label == "down"


def test_warm_models_keep_to_their_limit(model, model_file, member, runtime):
    second, third = (services.import_model(as_upload(model_file), owner=member) for _ in "ab")
    models = answering.WarmModels(runtime, 0)
    loaded = models[model]
    models.limit = 2.5 * loaded.nbytes
    models[second]
    assert models[model] is loaded
    models[third]
    assert list(models.loaded) == [model.path, third.path]


def test_old_and_surplus_predictions_go_with_their_images(model, viewer, classify_worker, settings):
    old, surplus, *kept = asking.classify(model, [upload() for _ in range(4)], owner=viewer)
    Prediction.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(31))
    asking.prune()
    assert (old.path.exists(), surplus.path.exists()) == (False, True)
    settings.PREDICTIONS_KEPT = 2
    asking.prune()
    assert set(Prediction.objects.all()) == set(kept)
    assert set((model.folder / "images").iterdir()) == {prediction.path for prediction in kept}
