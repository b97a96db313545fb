"""From a data set to an answer on the page, and to the same answer from the downloaded file."""

import pytest
from django.urls import reverse
from PIL import Image

import classification
from classification.presets import presets
from classification.recipe import Recipe
from classification.recipe_files import with_settings
from tests.contract import AWKWARD
from tests.pictures import encoded, picture
from tests.webapp.datasets.helpers import make_dataset
from tests.webapp.models import upload
from webapp.classifiers import asking
from webapp.experiments import services


def brief(recipe):
    branches = recipe.features.branches if isinstance(recipe, Recipe) else {}
    learnt = [name for name, branch in branches.items() if branch.descriptor.learnt]
    return with_settings(recipe, {f"{name}.epochs": 1 for name in learnt})


@pytest.mark.usefixtures("tiny_hub", "classify_worker")
@pytest.mark.parametrize("name", presets())
def test_the_file_answers_as_the_page_does(
    name, image_folder, member, client_of, run_jobs, tmp_path, monkeypatch
):
    version = make_dataset(image_folder, member).current
    recipe = brief(presets()[name].recipe)
    run = services.submit(
        owner=member, version=version, recipe=recipe, method=name, split="holdout:0.25"
    )
    run_jobs()
    run.refresh_from_db()
    assert run.state == "done", run.error
    [on_page] = asking.classify(run.model, [upload("down", 100)], owner=member)
    response = client_of(member).get(reverse("classifiers:file", args=[run.model.pk]) + "?weights")
    (path := tmp_path / "downloaded.sightbench").write_bytes(response.getvalue())

    monkeypatch.setenv("SIGHTBENCH_HOME", str(tmp_path / "elsewhere"))
    model = classification.load(path, device="cpu")
    [from_file] = model.predict(encoded(picture("down", 100)))
    assert from_file.probabilities == dict(on_page.ranking)
    large = Image.linear_gradient("L").resize((8660, 5774))
    assert all(0 < answer.probability <= 1 for answer in model.predict([*AWKWARD, large]))
