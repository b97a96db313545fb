"""Model files, and what a model says of an image."""

import json
import zipfile

import numpy as np
import pytest
from PIL import Image

import classification
from classification.data.sources import read_source
from classification.errors import InputError
from classification.learning import familiarity
from classification.model_file import export, was_trained_on
from tests.pictures import encoded, picture


@pytest.fixture
def model_path(image_folder, tmp_path):
    classification.train(image_folder, "spatial-pact").model.save(tmp_path / "m.sightbench")
    return tmp_path / "m.sightbench"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    files["manifest.json"] = json.dumps(change(json.loads(files["manifest.json"])))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def test_a_model_file_is_json_and_safetensors(model_path):
    assert zipfile.ZipFile(model_path).namelist() == ["manifest.json", "arrays.safetensors"]


def test_every_form_of_an_image_gets_the_same_answer(model_path, tmp_path):
    image, path = picture("down", 77), tmp_path / "image.png"
    image.save(path)
    forms = [image, path, str(path), encoded(image), np.asarray(image)]
    answers = classification.load(model_path).predict(forms)
    assert {answer.label for answer in answers} == {"down"}
    assert [a.probability for a in answers] == pytest.approx([answers[0].probability] * 5)


def test_a_bad_image_is_one_answer_with_its_reason(model_path):
    answers = classification.load(model_path).predict([b"", picture("spots", 77)])
    assert [(a.label, a.error) for a in answers] == [(None, "the file is empty"), ("spots", "")]


def test_a_training_image_is_its_own_nearest(model_path, image_folder):
    [answer] = classification.load(model_path).predict(image_folder / "down" / "3.png")
    assert (answer.similar[0].name, answer.unfamiliar) == ("down/3.png", False)


def test_a_model_knows_more_training_images_than_it_remembers(image_folder, monkeypatch):
    monkeypatch.setattr(familiarity, "MOST_IMAGES", 6)
    run = classification.train(image_folder, "texture", split="holdout:0.25")
    keys = [sample.key for sample in read_source(image_folder).samples]
    tested = set(run.predictions.keys)
    assert was_trained_on(run.outcome.model, keys) == [key not in tested for key in keys]


def test_something_else_entirely_is_unfamiliar(model_path):
    [answer] = classification.load(model_path).predict(Image.radial_gradient("L"))
    assert answer.unfamiliar
    assert answer.needs_review


def test_an_answer_under_the_threshold_needs_review(model_path, image_folder):
    image = image_folder / "down" / "3.png"
    assert not classification.load(model_path).predict(image)[0].needs_review
    export(model_path, model_path, threshold=1.0)
    assert classification.load(model_path).predict(image)[0].needs_review


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m | {"format": 99}, "newer Sightbench"),
        (lambda m: m | {"versions": {"descriptor/census": 99}}, "newer Sightbench"),
        (lambda m: m | {"widths": dict.fromkeys(m["widths"], 3)}, "damaged"),
        (lambda m: m | {"classes": [*m["classes"], "more"]}, "damaged"),
        (lambda m: [], "damaged"),
    ],
)
def test_a_newer_or_tampered_file_says_so(model_path, change, cause):
    rewrite(model_path, change)
    with pytest.raises(InputError, match=cause):
        classification.load(model_path)


@pytest.mark.parametrize("damage", [lambda b: b[:-200], lambda b: b[:9000] + b"?!" + b[9002:]])
def test_a_damaged_file_says_so(model_path, damage):
    model_path.write_bytes(damage(model_path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        classification.load(model_path)
