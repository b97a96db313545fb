"""The presets with pretrained or trained networks."""

import re
from pathlib import Path

import classification
from classification.recipe_files import parse_recipe, with_settings

MANUAL = Path(__file__).parents[3] / "docs" / "methods" / "mf-pcnn.md"


def test_quick_tells_flowers_apart(real_data):
    run = classification.train(real_data / "flowers17", "quick", split="per-class:20,10")
    assert run.result.balanced_accuracy >= 0.97  # from a third of the usual training images


def test_the_papers_own_columns_give_704_values(image_folder):
    [toml] = re.findall(r"```toml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    small = {"size": 67, "epochs": 1}
    columns = ("rgb", "glcm", "hue", "value")
    settings = {f"{column}.{name}": value for column in columns for name, value in small.items()}
    recipe = with_settings(parse_recipe(toml), settings)
    run = classification.train(image_folder, recipe, split="holdout:0.25")
    assert run.result.n_features == 704
    [table] = [each for each in run.model.info.exhibits if each.title == "Errors and weights"]
    assert {row[0] for row in table.rows} == {*columns, "sift"}
