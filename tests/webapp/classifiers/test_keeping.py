import pytest
from django.urls import reverse

import classification
from classification import download
from classification.recipe_files import load_recipe, with_settings
from tests.tiny_networks import write_transformer
from tests.webapp.datasets.helpers import make_dataset
from tests.webapp.models import upload
from webapp.classifiers import asking
from webapp.classifiers.models import TrainedModel
from webapp.experiments import services as experiments
from webapp.experiments.models import Experiment

# Between them: selection, vocabularies, a trained network and pretrained weights.
SMALL = {
    "texture": {},
    "spatial-words": {"words": 4, "stride": 4},
    "cnn7": {"epochs": 1},
    "quick": {},
}


@pytest.fixture
def train(image_folder, member, run_jobs):
    version = make_dataset(image_folder, member).current

    def run(preset):
        recipe = with_settings(load_recipe(preset), SMALL[preset])
        choices = {"recipe": recipe, "method": preset, "split": "holdout:0.25"}
        experiment = experiments.submit(owner=member, version=version, **choices)
        run_jobs()
        experiment.refresh_from_db()
        assert experiment.state == "done", experiment.error
        return experiment

    return run


@pytest.fixture
def tiny_hub(monkeypatch):
    def fetch(source, revision, folder, runtime):
        folder.rmdir()
        write_transformer(folder)
        return "0123456789abcdef"

    monkeypatch.setattr(download, "_fetch", fetch)


@pytest.mark.parametrize("preset", SMALL)
def test_the_downloaded_file_answers_as_the_page_does_on_a_bare_machine(
    preset, train, viewer, client_of, classify_worker, tiny_hub, tmp_path, monkeypatch
):
    model, client = train(preset).model, client_of(viewer)
    page = client.post(reverse("classifiers:classify", args=[model.pk]), {"image": upload()})
    file = tmp_path / "downloaded"
    file.write_bytes(
        client.get(reverse("classifiers:file", args=[model.pk]) + "?weights").getvalue()
    )

    monkeypatch.setenv("SIGHTBENCH_HOME", str(tmp_path / "elsewhere"))
    monkeypatch.delattr(download, "_fetch")
    (answer,) = classification.load(file, device="cpu").predict(upload().read())
    assert answer.probabilities == dict(page.context["predictions"][0].ranking)
    assert f'<progress value="{answer.probability:.6f}"' in page.text


def test_the_page_names_the_exact_weights(train, tiny_hub, viewer, client_of):
    model = train("quick").model
    page = client_of(viewer).get(reverse("classifiers:about", args=[model.pk])).text
    for fact in ("dinov2.lvd142m", "0123456789abcdef", model.info.weights[0].checksum):
        assert fact in page


def test_a_refit_says_whose_accuracy_it_has_and_outlives_its_origins(
    train, member, client_of, run_jobs, classify_worker
):
    tested = train("texture")
    refit = experiments.refit(tested, owner=member)
    run_jobs()
    model = TrainedModel.objects.get(experiment=refit)
    about = reverse("classifiers:about", args=[model.pk])
    page = client_of(member).get(about).text
    assert f'<a href="{tested.get_absolute_url()}">' in page
    assert "fitted again on all the images" in page

    model.dataset.delete()
    Experiment.objects.all().delete()
    page = client_of(member).get(about).text
    assert f"{tested.accuracy:.1%}" in page
    assert f"“{tested}”, which has been deleted" in page
    assert asking.classify(model, [upload("spots")], owner=member)[0].label == "spots"
