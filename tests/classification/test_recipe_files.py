import pytest

from classification.errors import InputError
from classification.recipe_files import (
    load_recipe,
    parse_recipe,
    parse_setting,
    to_toml,
    with_settings,
)

RECIPE = '[features.branches.a]\ndescriptor = { kind = "census" }\n'


def changed(name, *settings):
    return with_settings(load_recipe(name), dict(map(parse_setting, settings)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_saved_by_notepad_is_read(tmp_path, encoding, newline):
    (tmp_path / "r.toml").write_text(RECIPE, encoding, newline=newline)
    assert load_recipe(tmp_path / "r.toml").descriptors[0].kind == "census"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RECIPE.encode("utf-16"), "not UTF-8"),
        (b"[features", "not valid TOML"),
        (b"", "features: field required"),
        (RECIPE.replace("census", "v1").encode(), "needs an encoder"),
        (RECIPE.replace("census", "cnesus").encode(), "no descriptor is called 'cnesus'"),
        (f'{RECIPE}[clasifier]\nkind = "knn"'.encode(), "there is no setting clasifier"),
        (f'{RECIPE}encoder = {{ kind = "words" }}'.encode(), "needs local descriptors"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, content, cause):
    (tmp_path / "r.toml").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_recipe(tmp_path / "r.toml")


def test_settings_take_short_keys_and_replace_blocks():
    recipe = changed("spatial-words", "words=200", "classifier=knn", "neighbours=3")
    [branch] = recipe.features.branches.values()
    assert (branch.encoder.words, recipe.classifier.neighbours) == (200, 3)


def test_none_empties_a_setting():
    assert changed("texture", "selection=none").selection is None
    assert to_toml(changed("auto", "budget=none")) == 'budget = "none"\n'


@pytest.mark.parametrize(
    ("name", "setting", "cause"),
    [
        ("quick", "siz=3", "did you mean size"),
        ("quick", "size=3", "greater than or equal to 32, not 3"),
        ("quick", "kernel=chi2", "never negative"),
        ("quick", "weights=../secret", "should match pattern"),
        ("quick", "size", "KEY=VALUE"),
        ("texture", "scaling=unit", "could mean"),
    ],
)
def test_a_bad_setting_names_its_cause(name, setting, cause):
    with pytest.raises(InputError, match=cause):
        changed(name, setting)


def test_a_block_without_a_kind_is_told_the_kinds():
    with pytest.raises(InputError, match="descriptor: it needs a kind; choose"):
        parse_recipe("features.branches.a.descriptor.levels = 8")
