"""The feature config builder: any number of branches, and their fusion."""

from itertools import count
from typing import Any

from django import forms
from django.http import QueryDict

from classification import recipe
from classification.blocks import DescriptorSpec, EncoderSpec, FusionSpec
from classification.errors import InputError
from classification.recipe_files import validate_recipe
from webapp.experiments.forms.blocks import BlockForm
from webapp.experiments.forms.parameters import parameter_field
from webapp.experiments.models import FeatureConfig

MOST_BRANCHES = 16


class BranchForm(forms.Form):
    name = forms.CharField(required=False, max_length=40, label="Branch name")

    def __init__(
        self,
        prefix: str,
        posted: QueryDict | None = None,
        name: str = "",
        branch: recipe.Branch | None = None,
    ) -> None:
        initial = {"name": name, "scaling": branch.scaling} if branch else {}
        super().__init__(posted, prefix=prefix, initial=initial)
        self.fields["scaling"] = parameter_field(recipe.Branch, "scaling")
        self.descriptor = BlockForm(
            DescriptorSpec,
            posted,
            prefix=f"{prefix}-descriptor",
            initial=branch.descriptor if branch else None,
        )
        descriptor = None if self.descriptor.errors else self.descriptor.spec
        self.encoder = BlockForm(
            EncoderSpec,
            posted,
            prefix=f"{prefix}-encoder",
            initial=branch.encoder if branch else None,
            offered=_encoders_for(descriptor) if descriptor else None,
            optional=not (descriptor and descriptor.local),
        )
        self.fields["name"].widget.attrs["placeholder"] = self.descriptor.kind

    @property
    def has_errors(self) -> bool:
        return bool(self.errors or self.descriptor.errors or self.encoder.errors)

    def entry(self) -> tuple[str, dict[str, Any]]:
        """Its name, and its part of a recipe."""
        values = self.cleaned_data if self.is_bound else self.initial
        return values.get("name") or self.descriptor.kind, {
            "descriptor": self.descriptor.spec,
            "encoder": self.encoder.spec,
            "scaling": values.get("scaling") or "auto",
        }


class NameForm(forms.ModelForm):
    class Meta:
        model = FeatureConfig
        fields = ["name"]


class Builder:
    """The page's state: posted back on every change, and saved only when asked."""

    def __init__(self, posted: QueryDict | None, start: recipe.FeatureConfig | None) -> None:
        if posted is not None:
            self.branches = self._posted_branches(posted)
        elif start:
            named = enumerate(start.branches.items())
            self.branches = [BranchForm(f"b{n}", None, name, branch) for n, (name, branch) in named]
        else:
            self.branches = [BranchForm("b0")]
        initial = start.fusion if start else recipe.FeatureConfig.model_fields["fusion"].default
        self.fusion = BlockForm(FusionSpec, posted, prefix="fusion", initial=initial)
        self.features, self.problem = None, ""
        try:
            self.features = self._features()
        except InputError as error:
            self.problem = str(error)

    @property
    def is_full(self) -> bool:
        return len(self.branches) >= MOST_BRANCHES

    def _posted_branches(self, posted: QueryDict) -> list[BranchForm]:
        prefixes = [
            p for p in posted.getlist("branch")[:MOST_BRANCHES] if p != posted.get("remove")
        ]
        branches = [BranchForm(prefix, posted) for prefix in prefixes]
        if "add" in posted or not branches:
            branches.append(BranchForm(next(f"b{n}" for n in count() if f"b{n}" not in prefixes)))
        return branches

    def _features(self) -> dict[str, Any]:
        if self.fusion.errors or any(branch.has_errors for branch in self.branches):
            raise InputError("Correct the marked fields.")
        branches: dict[str, Any] = {}
        for name, branch in (form.entry() for form in self.branches):
            if name in branches:
                raise InputError(f"Two branches are called {name}: give one another name.")
            branches[name] = branch
        features = {"branches": branches, "fusion": self.fusion.spec}
        return validate_recipe({"features": features}).model_dump(mode="json")["features"]


def _encoders_for(descriptor: DescriptorSpec) -> list[str]:
    entries = EncoderSpec.registry.items()
    return [kind for kind, entry in entries if not entry().objection(descriptor)]
