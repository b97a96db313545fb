"""Choosing one block from the registry, with its parameters."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import ValidationError

from classification.blocks import Spec
from webapp.experiments.forms.parameters import parameter_field


class BlockForm(forms.Form):
    """Its fields follow the chosen kind.

    The browser says which kind's fields it was showing. If that is not the chosen kind, what it
    posted belongs to another block, and the form starts afresh from the new one's defaults.
    """

    template_name = "experiments/block.html"

    def __init__(
        self,
        role: type[Spec],
        posted: QueryDict | None,
        *,
        prefix: str,
        initial: Spec | None = None,
        offered: Iterable[str] | None = None,
        optional: bool = False,
    ) -> None:
        kinds = [""] * optional + list(role.registry if offered is None else offered)
        kind = initial.kind if initial else ""
        if posted is not None:
            kind = posted.get(f"{prefix}-kind", kind)
        self.kind = kind if kind in role.registry else kinds[0]
        self.role, self.entry = role, role.registry.get(self.kind)

        bound = posted is not None and posted.get(f"{prefix}-shown") == self.kind
        values = initial.model_dump() if initial and initial.kind == self.kind else {}
        super().__init__(posted if bound else None, prefix=prefix, initial=values)
        self.initial.update(kind=self.kind, shown=self.kind)
        self.parameters = [n for n in self.entry.model_fields if n != "kind"] if self.entry else []
        self.fields["kind"] = self._kind_field(dict.fromkeys([*kinds, self.kind]))
        self.fields["shown"] = forms.CharField(widget=forms.HiddenInput, required=False)
        for name in self.parameters:
            self.fields[name] = parameter_field(role.registry[self.kind], name)

    def clean(self) -> None:
        if self.entry is None or self.errors:
            return
        try:
            self.entry.model_validate(self._values(self.cleaned_data))
        except ValidationError as error:
            for problem in error.errors():
                field = next((str(name) for name in problem["loc"] if name in self.fields), None)
                self.add_error(field, problem["msg"].removeprefix("Value error, "))

    @property
    def parameter_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.parameters]

    @property
    def spec(self) -> Any:
        """The block, or None if none is chosen. Ask only if there are no errors."""
        values = self.cleaned_data if self.is_bound else self.initial
        return self.entry and self.entry.model_validate(self._values(values))

    def _values(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: values[name] for name in self.parameters if name in values}

    def _kind_field(self, kinds: Iterable[str]) -> forms.Field:
        registry = self.role.registry
        return forms.ChoiceField(
            label=self.role.role.capitalize(),
            choices=[(kind, registry[kind].title if kind else "None") for kind in kinds],
            help_text=(self.entry and inspect.getdoc(self.entry)) or "",
            required=False,
        )
