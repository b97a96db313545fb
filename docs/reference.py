"""Writes blocks.md from the registry: python -m docs.reference"""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from classification.blocks import ROLES, Spec
from classification.presets import presets

PAGE = Path(__file__).with_name("blocks.md")
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
HEADINGS = {
    "descriptor": "Descriptors",
    "encoder": "Encoders",
    "fusion": "Fusion",
    "selection": "Selection",
    "classifier": "Classifiers",
    "context": "Context",
}


def page() -> str:
    lines = [
        "# Presets and blocks",
        "",
        "`python -m docs.reference` writes this page from the declarations.",
        "[Recipes](recipes.md) says how blocks combine.",
        "",
        "## Presets",
        "",
        *table(["preset", "what it is"], [[f"`{n}`", p.summary] for n, p in presets().items()]),
    ]
    for role in ROLES:
        lines += ["", f"## {HEADINGS[role.role]}"]
        for kind, entry in role.registry.items():
            lines += ["", f"### `{kind}`: {entry.title}", "", inspect.getdoc(entry) or "", ""]
            lines += table(["parameter", "default", "values", "meaning"], parameters(entry))
    return "\n".join(lines) + "\n"


def parameters(entry: type[Spec]) -> list[list[str]]:
    return [
        [f"`{name}`", f"`{as_toml(field['default'])}`", values(field), field["description"]]
        for name, field in entry.model_json_schema()["properties"].items()
        if name != "kind"
    ]


def as_toml(value: Any) -> str:
    return json.dumps("none" if value is None else value)


def values(schema: dict[str, Any]) -> str:
    match schema:
        case {"anyOf": options}:
            return " or ".join(map(values, options))
        case {"enum": names}:
            return ", ".join(f"`{name}`" for name in names)
        case {"const": name}:
            return f"`{name}`"
        case {"items": item}:
            return f"a list, each {values(item)}"
    bounds = [f"{sign} {schema[key]:,.10g}" for key, sign in BOUNDS.items() if key in schema]
    words = {"null": "`none`", "boolean": "`true`, `false`", "string": "text"}
    return ", ".join(bounds) or words[schema["type"]]


def table(head: list[str], rows: list[list[str]]) -> Iterator[str]:
    for cells in (head, ["---"] * len(head), *rows):
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
