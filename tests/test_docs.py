"""The manual stays true."""

import re
import shlex
import sys
from pathlib import Path
from types import ModuleType

import pytest

import classification
from classification.blocks import DescriptorSpec, descriptors
from classification.data.sources import read_source
from classification.experiment import Experiment
from classification.plan import plan
from classification.recipe_files import load_recipe, parse_recipe, parse_setting, with_settings
from docs import reference
from tests.contract import check_contract
from tests.pictures import picture
from tests.recipes import recipe_around
from webapp import cli
from webapp.experiments.forms.blocks import BlockForm

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page()


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@each_page
def test_commands_and_recipes_are_valid(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    for command in re.findall(r"^sightbench (.*)", text, re.MULTILINE):
        options = cli.parser().parse_args(shlex.split(command, comments=True))
        if options.command == "train" and not options.recipe.endswith(".toml"):
            assert with_settings(
                load_recipe(options.recipe), dict(map(parse_setting, options.settings))
            )
    assert all(map(parse_recipe, examples(page, "toml")))


def test_the_python_example_runs(image_folder, monkeypatch, tiny_hub, capsys):
    monkeypatch.chdir(image_folder.parent)
    image_folder.rename("photos")
    picture("down", 99).save("new.jpg")
    exec("\n".join(examples(ROOT / "docs" / "command-line.md", "python")), {})
    assert "down" in capsys.readouterr().out


def test_the_added_descriptor_gets_a_form_a_cache_and_the_contract(
    image_folder, tmp_path, runtime, monkeypatch
):
    declaration, implementation = examples(ROOT / "docs" / "architecture.md", "python")
    monkeypatch.setattr(DescriptorSpec, "registry", dict(DescriptorSpec.registry))
    exec(declaration, namespace := dict(vars(descriptors)))
    monkeypatch.setattr(descriptors, "Brightness", namespace["Brightness"], raising=False)
    module = ModuleType("classification.features.brightness")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(implementation, vars(module))

    entry = DescriptorSpec.registry["brightness"]
    assert BlockForm(DescriptorSpec, None, prefix="x", initial=entry())["bins"].value() == 16
    recipe = recipe_around(entry)
    check_contract(recipe, image_folder, tmp_path / "model.sightbench")
    assert classification.load(tmp_path / "model.sightbench").info.n_features == 16
    another = Experiment(read_source(image_folder).samples, recipe, "holdout:0.25", seed=1)
    assert [step.kind for step in plan(another, runtime.store).steps] == ["training"]
