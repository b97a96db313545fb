"""The registry: one torch-free declaration for each block that a recipe can name."""

from classification.blocks import (
    context,
    descriptors,
    encoders,
    learning,
    local,
    networks,
    pretrained,
    selection,
)
from classification.blocks.spec import (
    ROLES,
    ClassifierSpec,
    ContextSpec,
    DescriptorSpec,
    EncoderSpec,
    FusionSpec,
    SelectionSpec,
    Spec,
)

__all__ = [
    "ROLES",
    "ClassifierSpec",
    "ContextSpec",
    "DescriptorSpec",
    "EncoderSpec",
    "FusionSpec",
    "SelectionSpec",
    "Spec",
    "context",
    "descriptors",
    "encoders",
    "learning",
    "local",
    "networks",
    "pretrained",
    "selection",
]
