import html
import io
import re

import pytest
from django.urls import reverse
from PIL import Image

from classification.recipe_files import load_recipe, parse_recipe, with_settings
from webapp.classifiers.models import TrainedModel
from webapp.experiments.models import Experiment

POLL = {"HX-Request": "true"}


def url(name, thing):
    return reverse(f"experiments:{name}", args=[thing.pk])


def test_the_live_page_turns_into_the_scores(client, start, run_jobs):
    experiment = start()
    assert "No compute worker" in client.get(url("detail", experiment), headers=POLL).text
    run_jobs()
    assert client.get(url("detail", experiment), headers=POLL)["HX-Refresh"] == "true"
    experiment.refresh_from_db()
    page = client.get(url("detail", experiment))
    assert f"{experiment.result().accuracy:.1%}" in page.text
    assert sum(cell.images for cell in page.context["matrix"].cells) == 39
    assert "Extraction" in client.get(url("jobs", experiment)).text


def test_a_cell_of_the_matrix_opens_exactly_its_images(client, finished):
    experiment = finished()
    for cell in client.get(url("detail", experiment)).context["matrix"].cells:
        query = {"true": cell.true.number, "answered": cell.answered.number}
        images = client.get(url("mistakes", experiment), query).context["images"]
        expected = [(cell.true.name, cell.answered.name)] * cell.images
        assert [(image.label, image.answer) for image in images] == expected


def test_a_wrong_label_is_fixed_from_the_mistakes_in_a_new_version(client, finished, patterns):
    experiment = finished()
    images = client.get(url("mistakes", experiment)).context["images"]
    sureness = [image.probability for image in images]
    assert sureness == sorted(sureness, reverse=True)
    wrong = next(image for image in images if "wrong-" in image.name)
    fields = {"image": f"{wrong.key} {wrong.answer}", "run": experiment.pk}
    page = client.post(url("relabel", patterns), fields, follow=True)
    assert "now spots" in page.text
    assert patterns.current.counts == {"across": 14, "down": 12, "spots": 13}
    assert experiment.version.samples() != patterns.current.samples()


def test_the_exports_agree_with_the_score(client, finished, csv_rows):
    experiment = finished(split="holdout:0.25")
    answers = csv_rows(url("predictions_file", experiment))
    right = sum(row["label"] == row["answer"] for row in answers)
    assert right / len(answers) == pytest.approx(experiment.accuracy)
    tested = {
        row["file"] for row in csv_rows(url("split_file", experiment)) if row["part"] == "test"
    }
    assert tested == {row["file"] for row in answers}
    toml = client.get(url("recipe_file", experiment)).getvalue().decode()
    assert parse_recipe(toml) == load_recipe("texture")


def test_a_refit_learns_from_every_image_and_says_whose_accuracy_it_has(client, finished, run_jobs):
    tested = finished(split="holdout:0.25")
    assert client.post(url("refit", tested)).url == client.post(url("refit", tested)).url
    run_jobs()
    refit = tested.refits.get()
    assert (refit.state, refit.scored, refit.model.info.n_train) == ("done", False, 39)
    assert f"{tested.accuracy:.1%}, comes from" in client.get(url("detail", refit)).text
    assert len(client.get(reverse("experiments:list")).context["form"].series) == 1


def test_stopping_is_offered_once_auto_has_a_best(client, start):
    experiment = start("auto")
    for state, offered in [("running", False), ("validated", True)]:
        candidate = {"name": "quick", "state": state, "score": 0.875 if offered else None}
        Experiment.objects.update(candidates=[candidate])
        text = client.get(url("detail", experiment), headers=POLL).text
        assert ("Stop and keep the best" in text, "87.5%" in text) == (offered, offered)
    client.post(url("stop", experiment))
    assert Experiment.objects.get().stop_requested


def test_visual_words_are_shown_as_patches_of_the_images(client, finished):
    recipe = with_settings(load_recipe("spatial-words"), {"words": 4, "levels": 1})
    page = client.get(url("learnt", finished(recipe=recipe, split="holdout:0.25"))).text
    address = html.unescape(re.search(r'src="([^"]*patches.png[^"]*)"', page)[1])
    strip = Image.open(io.BytesIO(client.get(address).content))
    assert strip.crop((0, 0, 48, 48)).convert("L").entropy() > 3
    assert client.get(address + "x").status_code == 404


def test_scores_outlive_the_data_set(client, finished, patterns):
    experiment = finished()
    patterns.delete()
    for name in ("detail", "mistakes", "learnt", "recipe"):
        assert "(deleted)" in client.get(url(name, experiment)).text
    assert "has been deleted" in client.post(url("refit", experiment), follow=True).text


def test_deleting_a_run_removes_its_result_and_keeps_its_model(
    client, finished, django_capture_on_commit_callbacks
):
    experiment = finished()
    with django_capture_on_commit_callbacks(execute=True):
        client.post(url("delete", experiment))
    assert not experiment.result_path.exists()
    assert TrainedModel.objects.get().path.exists()
