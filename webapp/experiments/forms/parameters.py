"""Form fields made from pydantic declarations, so that a new block needs no form of its own."""

from functools import cache
from typing import Annotated, Any

from django import forms
from pydantic import BaseModel, TypeAdapter

Schema = dict[str, Any]


class ListField(forms.CharField):
    """Values between commas. The declaration converts and checks them."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        return [item.strip() for item in super().clean(value).split(",") if item.strip()]


def parameter_field(model: type[BaseModel], name: str) -> forms.Field:
    declared = model.model_fields[name]
    schema, optional = _schema(model, name)
    shown: dict[str, Any] = {
        "label": name.replace("_", " ").capitalize(),
        "help_text": declared.description or "",
        "initial": None if declared.is_required() else declared.get_default(),
        "required": False,
    }
    match schema:
        case {"enum": values}:
            by_text = {str(value): value for value in values}
            choices = [("", "None")] * optional + [(text, text) for text in by_text]
            return forms.TypedChoiceField(
                choices=choices, coerce=by_text.__getitem__, empty_value=None, **shown
            )
        case {"type": "boolean"}:
            return forms.BooleanField(**shown)
        case {"type": "integer" | "number" as kind}:
            number = forms.IntegerField if kind == "integer" else forms.FloatField
            shown["required"] = not optional
            return number(min_value=schema.get("minimum"), max_value=schema.get("maximum"), **shown)
        case {"type": "string"}:
            return forms.CharField(max_length=schema.get("maxLength"), **shown)
        case {"type": "array"}:
            return ListField(**shown)
    raise TypeError(f"no form field suits {model.__name__}.{name}")


@cache
def _schema(model: type[BaseModel], name: str) -> tuple[Schema, bool]:
    """The field's JSON schema with its alternatives merged, and whether it may be None."""
    declared = model.model_fields[name]
    annotation: Any = Annotated[declared.annotation, declared]
    schema = TypeAdapter(annotation).json_schema()
    alternatives = schema.pop("anyOf", [schema])
    present = [each for each in alternatives if each.get("type") != "null"]
    optional = len(present) < len(alternatives)
    if all("enum" in each or "const" in each for each in present):
        values = [value for each in present for value in each.get("enum") or [each["const"]]]
        return {"enum": values}, optional
    # A number or a word, say, is typed as text, which the declaration converts.
    return (schema | present[0] if len(present) == 1 else {"type": "string"}), optional
