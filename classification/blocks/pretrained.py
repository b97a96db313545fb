"""Descriptors that read a frozen, pretrained network."""

from typing import Annotated, Literal

from pydantic import Field

from classification.blocks.spec import DescriptorSpec, Pretrained, Scaling

HubModel = Annotated[
    str,
    Field(
        pattern=r"^\w[\w.-]{0,95}/\w[\w.-]{0,95}$",
        description="A timm or transformers vision model, by its name on huggingface.co.",
    ),
]
WeightsFile = Annotated[
    str,
    Field(
        pattern=r"^(\w[\w .-]{0,199})?$",
        description="The name of a file in the installation's weights folder, to use instead of "
        "the model's own weights: safetensors, or a PyTorch state dict.",
    ),
]


class Backbone(DescriptorSpec):
    """A frozen network that was pretrained elsewhere. It sees the whole image, squeezed square."""

    kind: Literal["backbone"] = "backbone"
    title = "Pretrained backbone"
    implementation = "classification.features.backbone.FrozenBackbone"
    shard_size = 256
    sample_size = 64

    model: HubModel = "timm/vit_small_patch14_dinov2.lvd142m"
    weights: WeightsFile = ""
    size: int = Field(224, ge=32, le=1024, description="The side of the input, in pixels.")
    output: Literal["pooled", "map", "dense", "scores"] = Field(
        "pooled",
        description="pooled: one vector. map: the last spatial map, for an encoder. dense: that "
        "map after any fully connected layers, applied as convolutions. scores: class "
        "probabilities, summed over crops.",
    )
    crops: tuple[Annotated[int, Field(ge=1, le=4)], ...] = Field(
        (1,),
        min_length=1,
        max_length=4,
        description="For scores: each n adds a grid of n × n crops; 1 is the whole image.",
    )

    @property
    def local(self) -> bool:
        return self.output in ("map", "dense")

    @property
    def signed(self) -> bool:
        return self.output != "scores"

    @property
    def scaling(self) -> Scaling:
        return "root" if self.output == "scores" else "unit"

    @property
    def side(self) -> int:
        return self.size * max(self.crops)

    @property
    def pretrained(self) -> Pretrained:
        return Pretrained(model=self.model, file=self.weights)
