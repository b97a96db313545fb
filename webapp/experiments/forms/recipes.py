"""The recipes that a form offers."""

from collections.abc import Collection
from typing import NamedTuple

from django import forms

from classification.presets import presets
from classification.recipe import AnyRecipe
from webapp.experiments.models import FeatureConfig

TOML = "toml"


class Choice(NamedTuple):
    key: str
    method: str  # what tables will call it
    title: str
    summary: str
    recipe: AnyRecipe


class Choices:
    def __init__(self, chosen: Collection[str] = ()) -> None:
        self.chosen = chosen
        self.ours: list[Choice] = []
        self.published: list[Choice] = []
        for name, preset in presets().items():
            choice = Choice(name, name, preset.title, preset.summary, preset.recipe)
            (self.published if preset.published else self.ours).append(choice)
        self.saved = [
            Choice(config.choice_key, config.name, config.name, config.summary, config.recipe)
            for config in FeatureConfig.objects.all()
        ]
        self.by_key = {choice.key: choice for choice in (*self.ours, *self.published, *self.saved)}

    @property
    def keys(self) -> list[tuple[str, str]]:
        return [(key, key) for key in (*self.by_key, TOML)]

    @property
    def published_is_chosen(self) -> bool:
        return any(choice.key in self.chosen for choice in self.published)

    @property
    def own_is_chosen(self) -> bool:
        return TOML in self.chosen or any(choice.key in self.chosen for choice in self.saved)


class TomlField(forms.CharField):
    widget = forms.Textarea({"rows": 14, "spellcheck": "false", "class": "code"})

    def __init__(self) -> None:
        super().__init__(
            label="Recipe as TOML",
            max_length=50_000,
            required=False,
            help_text="Every run's page shows its recipe in this form, to start from.",
        )
