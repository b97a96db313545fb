"""The presets built on local descriptors, from images to answers."""

import pytest
from huggingface_hub import hf_hub_download
from PIL import Image

import classification
from classification.recipe_files import load_recipe, with_settings
from tests.pictures import PATTERNS, picture, write_classes

EIGHT_SCENES = [
    "Coast",
    "Forest",
    "Highway",
    "InsideCity",
    "Mountain",
    "OpenCountry",
    "Street",
    "TallBuilding",
]
VGG = "timm/vgg16.tv_in1k"


@pytest.mark.parametrize("preset", ["spatial-words", "spatial-pact", "sift-pyramid"])
def test_a_preset_recognises_new_images_and_answers_odd_ones(image_folder, preset):
    model = classification.train(image_folder, recipe=preset, split="holdout:0.2").model
    answers = model.predict([picture(pattern, 99) for pattern in PATTERNS])
    assert [answer.label for answer in answers] == list(PATTERNS)
    odd = [Image.new("L", (64, 64)), picture("spots", 0, (8, 8)), picture("down", 0, (4000, 2))]
    assert all(0 < answer.probability <= 1 for answer in model.predict(odd))


def test_object_topics_runs_on_the_papers_kind_of_network(tmp_path):
    try:
        hf_hub_download(VGG, "model.safetensors")
    except OSError:
        pytest.skip(f"{VGG} cannot be downloaded")
    settings = {"msd.encoder.atoms": 8, "cfv.encoder.gaussians": 2, "cfv.encoder.dimensions": 4}
    for branch in ("lod", "msd", "cfv"):
        shared_pass = {"model": VGG, "size": 320, "crops": [1]}
        settings |= {f"{branch}.descriptor.{name}": value for name, value in shared_pass.items()}
    recipe = with_settings(load_recipe("object-topics"), settings)
    run = classification.train(write_classes(tmp_path / "few", 4), recipe, split="per-class:3")
    assert run.result.accuracy == 1
    objects = run.result.n_features - 21 * 8 - 2 * (2 * 4 + 1)
    assert 7 <= objects <= 3 * 7
    titles = " ".join(exhibit.title for exhibit in run.model.info.exhibits)
    assert "Objects that tell each class" in titles
    assert "Objects pruned as common" in titles


@pytest.mark.parametrize(("preset", "floor"), [("spatial-words", 0.83), ("spatial-pact", 0.79)])
def test_eight_scenes_are_told_apart(real_data, preset, floor):
    run = classification.train(
        real_data / "scene15", recipe=preset, split="per-class:100", classes=EIGHT_SCENES
    )
    assert run.result.accuracy >= floor
