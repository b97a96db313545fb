"""The built-in recipes: one TOML file each, with an `about` table for people."""

import tomllib
from functools import cache
from pathlib import Path

from classification.blocks.spec import Frozen
from classification.recipe import AnyRecipe, recipe_from_data


class Preset(Frozen):
    name: str
    title: str
    summary: str
    published: bool = False  # one of the published methods, rather than a recipe of ours
    order: int = 100
    recipe: AnyRecipe


@cache
def preset(name: str) -> Preset:
    data = tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))
    about = data.pop("about")
    return Preset(name=name, recipe=recipe_from_data(data), **about)


def preset_names() -> list[str]:
    return sorted(path.stem for path in Path(__file__).parent.glob("*.toml"))


def presets() -> dict[str, Preset]:
    """In the order to show them."""
    found = sorted(map(preset, preset_names()), key=lambda item: (item.published, item.order))
    return {item.name: item for item in found}
