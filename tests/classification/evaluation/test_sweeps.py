import pytest

from classification.data.sources import read_source
from classification.errors import InputError
from classification.evaluation.sweeps import expand, parameters, parse_grid, prepared, repeated
from classification.presets import preset, preset_names
from classification.recipe_files import with_settings


def recipes(*names):
    return {name: preset(name).recipe for name in names}


def test_values_are_toml_or_plain_words():
    lines = ["kernel = linear, rbf", "", "levels=1,[1, 2]", 'note = "a, b", true, 0.5,']
    assert parse_grid(lines) == {
        "kernel": ["linear", "rbf"],
        "levels": [1, [1, 2]],
        "note": ["a, b", True, 0.5],
    }


@pytest.mark.parametrize("line", ["words", "words =", "= 3"])
def test_a_line_without_values_is_refused(line):
    with pytest.raises(InputError, match="KEY = A, B"):
        parse_grid([line])


def test_a_parameter_varies_only_the_recipes_that_have_it():
    grid = {"levels": [1, 2], "words": [10, 20]}
    proposals = expand(recipes("spatial-words", "spatial-pact"), grid)
    assert [proposal.title for proposal in proposals[3:]] == [
        "spatial-words (levels = 2, words = 20)",
        "spatial-pact (levels = 1)",
        "spatial-pact (levels = 2)",
    ]
    assert proposals[3].recipe.features.branches["v1"].encoder.words == 20


def test_a_parameter_may_belong_to_a_block_that_the_sweep_chooses():
    proposals = expand(
        recipes("texture"), {"classifier": ["knn", "svm"], "kernel": ["linear", "rbf"]}
    )
    assert [proposal.settings for proposal in proposals] == [
        {"classifier": "knn"},
        {"classifier": "svm", "kernel": "linear"},
        {"classifier": "svm", "kernel": "rbf"},
    ]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"wrods": [10]}, "no setting wrods; did you mean words"),
        ({"words": [10, 0]}, r"spatial-words \(words = 0\).*greater than or equal to 2"),
        ({"words": range(100), "stride": range(100)}, "10,000 runs"),
    ],
)
def test_a_mistake_names_its_cause(grid, message):
    with pytest.raises(InputError, match=message):
        expand(recipes("spatial-words"), grid)


def test_repeats_take_consecutive_seeds():
    proposals = repeated(expand(recipes("texture", "quick"), {}), 2, 7)
    assert [(each.method, each.seed) for each in proposals] == [
        ("texture", 7),
        ("quick", 7),
        ("texture", 8),
        ("quick", 8),
    ]


def test_every_recipe_is_checked_against_the_split(image_folder):
    samples = read_source(image_folder).samples
    proposals = expand(recipes("texture", "spatial-pact"), {})
    assert {each.split for each in prepared(proposals, samples)} == {"kfold:5"}
    with pytest.raises(InputError, match="loo split needs"):
        prepared(repeated(proposals, 1, 0, split="loo"), samples)


@pytest.mark.parametrize("name", preset_names())
def test_every_parameter_that_is_offered_can_be_set(name):
    recipe = preset(name).recipe
    assert with_settings(recipe, parameters(recipe)) == recipe
