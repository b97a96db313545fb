"""A recipe is data: which blocks to use, with which parameters."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, SerializeAsAny, StringConstraints, field_validator, model_validator

from classification.blocks import (
    ClassifierSpec,
    ContextSpec,
    DescriptorSpec,
    EncoderSpec,
    FusionSpec,
    SelectionSpec,
    Spec,
)
from classification.blocks.learning import Concatenate, Svm
from classification.blocks.spec import Frozen, Scaling

BranchName = Annotated[str, StringConstraints(pattern=r"^\w[\w -]{0,39}$")]
CONTEXT = "(context)"  # what the rescorer reads goes by this name, which no branch can have


class Branch(Frozen):
    """One source of features: a descriptor, and what is learnt over it."""

    descriptor: SerializeAsAny[DescriptorSpec]
    encoder: SerializeAsAny[EncoderSpec] | None = None
    scaling: Scaling | Literal["auto"] = Field(
        "auto",
        description="standard: each feature to mean 0 and deviation 1; unit: each vector to "
        "length 1; root: signed square root, then length 1; sum: each vector to sum 1; "
        "auto: what suits the blocks.",
    )

    @model_validator(mode="after")
    def _blocks_fit(self) -> Self:
        if self.encoder is None and self.descriptor.local:
            raise ValueError(
                f"{self.descriptor.kind} gives local descriptors, so it needs an encoder "
                "such as words"
            )
        if self.encoder and (objection := self.encoder.objection(self.descriptor)):
            raise ValueError(objection)
        return self

    @property
    def chosen_scaling(self) -> Scaling:
        return (self.encoder or self.descriptor).scaling if self.scaling == "auto" else self.scaling

    @property
    def signed(self) -> bool:
        return self.chosen_scaling == "standard" or (self.encoder or self.descriptor).signed

    @property
    def vector_encoder(self) -> EncoderSpec | None:
        """The encoder, if it works on stored vectors and so is part of the model's head."""
        return None if self.descriptor.local else self.encoder

    @property
    def local_encoder(self) -> EncoderSpec | None:
        """The encoder, if it works on local descriptors as they are extracted."""
        return self.encoder if self.descriptor.local else None


class FeatureConfig(Frozen):
    branches: dict[BranchName, Branch] = Field(min_length=1, max_length=16)
    fusion: SerializeAsAny[FusionSpec] = Concatenate()

    @field_validator("branches")
    @classmethod
    def _in_one_order(cls, branches: dict[str, Branch]) -> dict[str, Branch]:
        """Databases and JSON tools reorder keys, and that must not reorder the features."""
        return dict(sorted(branches.items()))

    @model_validator(mode="after")
    def _fusion_fits(self) -> Self:
        if objection := self.fusion.objection(list(self.branches)):
            raise ValueError(objection)
        return self

    @property
    def vector_encoders(self) -> list[EncoderSpec]:
        return [b.vector_encoder for b in self.branches.values() if b.vector_encoder]


class Recipe(Frozen):
    features: FeatureConfig
    selection: SerializeAsAny[SelectionSpec] | None = None
    classifier: SerializeAsAny[ClassifierSpec] = Svm()
    context: SerializeAsAny[ContextSpec] | None = None

    @model_validator(mode="after")
    def _signs_fit(self) -> Self:
        signed = [f"branch {name}" for name, b in self.features.branches.items() if b.signed]
        picky = self.classifier.needs_unsigned or (self.selection and self.selection.needs_unsigned)
        if self.classifier.needs_unsigned and self.selection and self.selection.projects:
            signed.append(self.selection.kind)
        if picky and signed:
            raise ValueError(
                f"the χ² and intersection kernels need features that are never negative, "
                f"but {signed[0]} gives signed ones; choose the rbf or linear kernel"
            )
        return self

    @property
    def inputs(self) -> dict[str, Branch]:
        """Every branch that is computed from the image, the rescorer's included."""
        context = {CONTEXT: Branch(descriptor=self.context.descriptor)} if self.context else {}
        return self.features.branches | context

    @property
    def descriptors(self) -> list[DescriptorSpec]:
        return [branch.descriptor for branch in self.inputs.values()]

    @property
    def blocks(self) -> list[Spec]:
        encoders = [branch.encoder for branch in self.features.branches.values()]
        stages = [self.features.fusion, self.selection, self.classifier, self.context]
        return [block for block in (*self.descriptors, *encoders, *stages) if block]

    @property
    def trains_network(self) -> bool:
        return any(descriptor.learnt for descriptor in self.descriptors)


class Search(Frozen):
    """The `auto` recipe: try promising recipes and keep the one that validates best."""

    budget: float | None = Field(
        600, gt=0, le=7 * 86400, description="Seconds of work to spend, or none for no limit."
    )


AnyRecipe = Recipe | Search


def recipe_from_data(data: dict[str, Any]) -> AnyRecipe:
    """The inverse of `model_dump`. Raises pydantic's `ValidationError`."""
    return Search.model_validate(data) if "budget" in data else Recipe.model_validate(data)
