"""Detected objects, and what they say about a scene."""

from typing import Annotated, Literal

from pydantic import Field

from classification.blocks.pretrained import HubModel
from classification.blocks.spec import ContextSpec, DescriptorSpec, Pretrained, Scaling

DETECTOR = "facebook/detr-resnet-50"
DetectorSize = Annotated[
    int, Field(ge=64, le=1344, description="The detector sees images at this × 3/4 of this size.")
]


class Objects(DescriptorSpec):
    """One value for each kind of object that a pretrained detector knows."""

    kind: Literal["objects"] = "objects"
    title = "Detected objects"
    implementation = "classification.features.objects.DetectedObjects"
    shard_size = 256

    model: HubModel = DETECTOR
    size: DetectorSize = 448
    output: Literal["confidence", "counts"] = Field(
        "confidence", description="The surest detection of each kind, or the sum over all."
    )

    @property
    def signed(self) -> bool:
        return False

    @property
    def scaling(self) -> Scaling:
        return "root"

    @property
    def side(self) -> int:
        return self.size

    @property
    def pretrained(self) -> Pretrained:
        return Pretrained(model=self.model)


class Cooccurrence(ContextSpec):
    """Corrects the classifier's answer by the classes in which the detected objects were seen."""

    kind: Literal["co-occurrence"] = "co-occurrence"
    title = "Object context"
    implementation = "classification.learning.context.ObjectContext"

    model: HubModel = DETECTOR
    size: DetectorSize = 448
    threshold: float = Field(
        0.4, ge=0, lt=1, description="An object counts when its confidence is above this."
    )
    evidence: Literal["log-ratio", "sum"] = Field(
        "log-ratio",
        description="Add up confidence × log(P(class | object) / P(class)), or plainly "
        "P(class | object), as the paper does.",
    )
    absence: bool = Field(
        True, description="For log-ratio: count an object's absence as evidence too."
    )
    smoothing: float = Field(
        0.5, gt=0, le=1000, description="Imagined sightings of every object, for each class."
    )
    weight: float | None = Field(
        None, ge=0, le=100, description="λ, how much the objects count. Empty tunes it."
    )

    @property
    def descriptor(self) -> Objects:
        return Objects(model=self.model, size=self.size)
