"""The forms that start many runs at once."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import Truncator

from classification.errors import InputError
from classification.evaluation.runs import value_text
from classification.evaluation.studies import Study
from classification.evaluation.sweeps import expand, parameters, parse_grid, repeated
from classification.recipe import AnyRecipe
from classification.recipe_files import parse_recipe
from webapp.experiments.forms.recipes import Choices, TomlField
from webapp.experiments.forms.splits import SplitForm, VersionField, current_versions, version_label


class VersionsField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, obj: Any) -> str:
        return version_label(obj)


class SweepForm(SplitForm):
    """Leaves `proposals` in `cleaned_data`."""

    name = forms.CharField(
        max_length=200, required=False, widget=forms.TextInput({"placeholder": "Optional"})
    )
    versions = VersionsField(
        current_versions(), label="Data sets", error_messages={"required": "choose at least one."}
    )
    recipe = forms.MultipleChoiceField(error_messages={"required": "choose at least one."})
    toml = TomlField()
    vary = forms.CharField(
        label="Parameters to vary",
        required=False,
        max_length=5000,
        help_text="One a line. Every combination runs, on each recipe that has the parameter.",
        widget=forms.Textarea(
            {"rows": 3, "class": "code", "placeholder": "classifier.kernel = linear, rbf"}
        ),
    )
    repeats = forms.IntegerField(
        initial=1, min_value=1, max_value=100, help_text="Each repeat takes the next seed."
    )

    def __init__(self, posted: QueryDict | None = None, *, initial: Any = None) -> None:
        super().__init__(posted, initial=initial)
        self.choices = Choices(self["recipe"].value() or [])
        self.recipes: dict[str, AnyRecipe] = {}
        fields: dict[str, Any] = self.fields
        fields["recipe"].choices = self.choices.keys

    @property
    def variable(self) -> dict[str, str]:
        """The chosen recipes' parameters, with their present values."""
        found = [item for recipe in self.recipes.values() for item in parameters(recipe).items()]
        return {key: value_text(value) for key, value in found}

    @property
    def chosen_name(self) -> str:
        data = ", ".join(version.dataset.name for version in self.cleaned_data["versions"])
        default = Truncator(f"{', '.join(self.recipes)} on {data}").chars(200)
        return self.cleaned_data["name"] or default

    def clean(self) -> None:
        super().clean()
        values = self.cleaned_data
        try:
            self._read_recipes(values.get("recipe", []))
            if not self.errors:
                variants = expand(self.recipes, parse_grid(values["vary"].splitlines()))
                values["proposals"] = repeated(
                    variants, values["repeats"], values["seed"], split=values["split"]
                )
        except InputError as error:
            self.add_error(None, str(error))

    def _read_recipes(self, keys: list[str]) -> None:
        for key in dict.fromkeys(keys):
            choice = self.choices.by_key.get(key)
            method = choice.method if choice else "custom"
            if method in self.recipes:  # a feature config may be named after a preset
                method = f"{method} ({key})"
            toml = self.cleaned_data.get("toml", "")
            self.recipes[method] = choice.recipe if choice else parse_recipe(toml)


class StudyForm(SplitForm):
    """Leaves a `setup` and its first `proposals` in `cleaned_data`."""

    version = VersionField()
    tables = forms.MultipleChoiceField(error_messages={"required": "choose at least one."})

    def __init__(self, study: Study, posted: QueryDict | None = None) -> None:
        super().__init__(posted, initial={"tables": list(study.tables)})
        self.study = study
        fields: dict[str, Any] = self.fields
        fields["tables"].choices = [(name, table.title) for name, table in study.tables.items()]
        if posted is None:
            fitting = (v for v in fields["version"].queryset if study.set_up(v.counts).benchmark)
            self.initial["version"] = next(fitting, None)

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        values, study = self.cleaned_data, self.study
        counts = values["version"].counts
        values["setup"] = study.set_up(counts, split=values["split"], seed=values["seed"])
        values["proposals"] = study.first_proposals(study.choose(values["tables"]), values["setup"])
