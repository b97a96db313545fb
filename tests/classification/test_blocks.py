"""Every registered block passes these, with no test written for it."""

import subprocess
import sys

import pytest

from classification.presets import presets
from classification.recipe_files import parse_recipe, to_toml
from tests.contract import check_contract
from tests.recipes import every_block, recipe_around

each_block = pytest.mark.parametrize("entry", every_block().values(), ids=every_block())


@each_block
def test_a_saved_model_answers_as_it_was_scored_and_copes_with_any_image(
    entry, image_folder, tmp_path, tiny_hub
):
    check_contract(recipe_around(entry), image_folder, tmp_path / "model.sightbench")


@each_block
def test_a_block_explains_itself_and_bounds_its_numbers(entry):
    assert entry.title
    assert entry.__doc__
    schema = entry.model_json_schema()
    for name, field in schema["properties"].items():
        assert name == "kind" or field.get("description"), name
        for option in field.get("anyOf", [field.get("items", field)]):
            if option.get("type") in ("integer", "number") and "enum" not in option:
                assert {"maximum", "exclusiveMaximum"} & option.keys(), name


@each_block
def test_a_recipe_survives_toml(entry):
    recipe = recipe_around(entry)
    assert parse_recipe(to_toml(recipe)) == recipe


def test_the_presets_are_the_documented_ones():
    names = list(presets())
    assert names[:4] == ["auto", "quick", "fine-tune", "texture-plus"]
    assert {name for name, preset in presets().items() if preset.published} == {
        "texture", "spatial-words", "spatial-pact", "object-topics", "cnn7", "cnn7-context",
        "mf-pcnn", "sift-pyramid", "object-bank",
    }  # fmt: skip


def test_declaring_and_planning_need_no_torch():
    code = (
        "import sys, classification.run, classification.model_file; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
