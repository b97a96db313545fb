"""Recipes as people write them: TOML files, presets by name, and single settings."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from classification.blocks import ROLES
from classification.errors import InputError
from classification.presets import preset, preset_names
from classification.recipe import AnyRecipe, recipe_from_data

KeyPath = tuple[str, ...]
ROLE_FIELDS = {base.role: base for base in ROLES}  # a recipe names its fields after the roles


class UnknownSettingError(InputError):
    def __init__(self, key: str, hint: str) -> None:
        super().__init__(f"this recipe has no setting {key}{hint}")
        self.key = key


def load_recipe(name_or_path: str | Path) -> AnyRecipe:
    if name_or_path in preset_names():
        return preset(name_or_path).recipe
    path = Path(name_or_path)
    if not path.is_file():
        raise InputError(
            f"{str(name_or_path)!r} is neither a recipe file nor a preset "
            f"({', '.join(preset_names())})"
        )
    try:
        return parse_recipe(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text, as TOML must be; save it so") from error
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def parse_recipe(text: str) -> AnyRecipe:
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}") from error
    data.pop("about", None)
    return validate_recipe(data)


def validate_recipe(data: dict[str, Any]) -> AnyRecipe:
    try:
        return recipe_from_data(data)
    except ValidationError as error:
        raise InputError(explain(error)) from error


def explain(error: ValidationError) -> str:
    """The first problem, in one line."""
    problem = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    where = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"there is no setting {where}"
    message = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], str | int | float):
        message += f", not {problem['input']!r}"
    return f"{where}: {message[0].lower()}{message[1:]}" if where else message


def to_toml(recipe: AnyRecipe) -> str:
    data = recipe.model_dump(mode="json")
    return tomli_w.dumps(_spell_out_none(data))


def _spell_out_none(data: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _spell_out_none(value)
        if isinstance(value, dict)
        else "none"
        if value is None
        else value
        for name, value in data.items()
    }


def parse_setting(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`, where the value is TOML or else plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError(f"a setting is written KEY=VALUE, not {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def with_settings(recipe: AnyRecipe, settings: Mapping[str, Any]) -> AnyRecipe:
    """A changed copy. A key is a dotted path, or any parts of one that name a single setting.

    Setting a block's `kind`, or the block to a kind's name, replaces the block with that kind's
    defaults.
    """
    data = recipe.model_dump(mode="json")
    for key, value in settings.items():
        *parents, name = _resolve(key, data)
        if name == "kind":
            *parents, name = parents
        table = data
        for parent in parents:
            table = table[parent]
        if name in ROLE_FIELDS and isinstance(value, str) and value != "none":
            value = {"kind": value}
        table[name] = _with_defaults(name, value)
    return validate_recipe(data)


def _with_defaults(name: str, value: Any) -> Any:
    """A new block's defaults are spelt out, so that later keys can name them."""
    if name not in ROLE_FIELDS or not isinstance(value, dict):
        return value
    entry = ROLE_FIELDS[name].registry.get(str(value.get("kind")))
    fields = entry.model_fields if entry else {}
    return {field: info.default for field, info in fields.items() if not info.is_required()} | value


def _resolve(key: str, data: dict[str, Any]) -> KeyPath:
    parts = tuple(key.split("."))
    paths = list(_paths(data))
    if parts in paths:
        return parts
    matches = [path for path in paths if path[-1] == parts[-1] and _in_order(parts, path)]
    settings = [path for path in matches if path[:-1] != ("features", "branches")]
    matches = settings or matches
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{key} could mean {' or '.join('.'.join(path) for path in matches)}")
    similar = difflib.get_close_matches(parts[-1], {path[-1] for path in paths}, n=1)
    hint = f"; did you mean {similar[0]}?" if similar and similar[0] != parts[-1] else ""
    raise UnknownSettingError(key, hint)


def _paths(data: dict[str, Any], prefix: KeyPath = ()) -> Iterator[KeyPath]:
    for name, value in data.items():
        yield (*prefix, name)
        if isinstance(value, dict):
            yield from _paths(value, (*prefix, name))
        elif name in ROLE_FIELDS:
            yield (*prefix, name, "kind")


def _in_order(parts: KeyPath, path: KeyPath) -> bool:
    remaining = iter(path)
    return all(part in remaining for part in parts)
