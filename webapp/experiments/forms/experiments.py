"""The form that submits one experiment."""

from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import QueryDict

from classification.blocks import ClassifierSpec, ContextSpec, SelectionSpec
from classification.errors import InputError
from classification.evaluation.sweeps import Proposal
from classification.presets import presets
from classification.recipe import AnyRecipe, Recipe, Search
from classification.recipe_files import parse_recipe, to_toml, validate_recipe
from webapp.experiments.forms.blocks import BlockForm
from webapp.experiments.forms.parameters import parameter_field
from webapp.experiments.forms.recipes import TOML, Choices, TomlField
from webapp.experiments.forms.splits import SplitForm, VersionField, current_versions, split_initial
from webapp.experiments.models import Experiment

DEFAULT_RECIPE = "auto"


class ExperimentForm(SplitForm):
    """Leaves a `proposal` in `cleaned_data`."""

    version = VersionField()
    recipe = forms.ChoiceField(initial=DEFAULT_RECIPE)
    toml = TomlField()
    name = forms.CharField(
        max_length=200, required=False, widget=forms.TextInput({"placeholder": "Optional"})
    )
    classes = forms.MultipleChoiceField(
        label="Use only these classes", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, posted: QueryDict | None = None, *, initial: Any = None) -> None:
        super().__init__(posted, initial=initial)
        if posted and "shown_version" in posted and self.version_changed:
            self.data = posted.copy()
            self.data.pop("classes", None)  # they are those of the data set that was chosen before
        fields: dict[str, Any] = self.fields
        self.choices = Choices([self["recipe"].value()])
        fields["recipe"].choices = self.choices.keys
        fields["budget"] = parameter_field(Search, "budget")
        fields["budget"].label = "Time budget"
        fields["budget"].help_text = "Seconds of work to spend. Empty means no limit."

        versions = fields["version"].queryset = current_versions(also=self["version"].value())
        self.shown_version = next(
            (version for version in versions if str(version.pk) == str(self["version"].value())),
            versions.first(),
        )
        names = self.shown_version.classes if self.shown_version else []
        fields["classes"].choices = [(name, name) for name in names]
        self.choice = self.choices.by_key.get(self["recipe"].value())
        self.stages = self._stage_forms(posted)

    @property
    def reshaped(self) -> bool:
        """Whether the browser shows other stages' fields than the chosen recipe has."""
        if self.data.get("shown_recipe") != self["recipe"].value():
            return True
        return not all(stage.is_bound for stage in self.stages.values())

    @property
    def version_changed(self) -> bool:
        return self.data.get("shown_version") != self.data.get("version")

    def clean(self) -> None:
        super().clean()
        for role, stage in self.stages.items():
            for name, problems in stage.errors.items():
                where = role if name == NON_FIELD_ERRORS else f"{role} {name}"
                self.add_error(None, f"{where.capitalize()}: {problems[0]}")
        if self.errors:
            return
        values = self.cleaned_data
        try:
            method, recipe = self._recipe()
        except InputError as error:
            self.add_error(None, str(error))
        else:
            values["proposal"] = Proposal(
                method, recipe, {}, values["split"], values["seed"], tuple(values["classes"])
            )

    def _stage_forms(self, posted: QueryDict | None) -> dict[str, BlockForm]:
        base = self.choice and self.choice.recipe
        if not isinstance(base, Recipe):
            return {}
        if posted and posted.get("shown_recipe") != self["recipe"].value():
            posted = None  # these are the stages of the recipe that was chosen before
        return {
            role.role: BlockForm(
                role,
                posted,
                prefix=role.role,
                initial=getattr(base, role.role),
                optional=role is not ClassifierSpec,
            )
            for role in (SelectionSpec, ClassifierSpec, ContextSpec)
        }

    def _recipe(self) -> tuple[str, AnyRecipe]:
        if self.choice is None:
            return "custom", parse_recipe(self.cleaned_data["toml"])
        name, base = self.choice.method, self.choice.recipe
        if isinstance(base, Search):
            budget = self.cleaned_data["budget"] if "budget" in self.data else base.budget
            return name, validate_recipe({"budget": budget})
        stages = {role: form.spec for role, form in self.stages.items()}
        recipe = validate_recipe({"features": base.features, **stages})
        return name if recipe == base or name not in presets() else f"{name}, modified", recipe


def initial_from(experiment: Experiment) -> dict[str, Any]:
    """The form's values for a run like this one."""
    recipe, preset = experiment.parsed_recipe, presets().get(experiment.method)
    initial = {"version": experiment.version_id, "seed": experiment.seed}
    initial |= {"classes": experiment.classes, **split_initial(experiment.split)}
    if isinstance(recipe, Search):
        return initial | {"recipe": DEFAULT_RECIPE, "budget": recipe.budget}
    if preset and preset.recipe == recipe:
        return initial | {"recipe": preset.name}
    return initial | {"recipe": TOML, "toml": to_toml(recipe)}
