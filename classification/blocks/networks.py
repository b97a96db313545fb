"""Networks trained on the user's images, and the fusion published with them."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from classification.blocks.pretrained import HubModel, WeightsFile
from classification.blocks.spec import DescriptorSpec, FusionSpec, Pretrained, Scaling

ALEXNET = "alexnet"
SMALLEST_ALEXNET = 67  # pixels; any fewer leave its last pooling nothing to pool

Size = Annotated[
    int, Field(ge=48, le=1024, description="Each image is squeezed, whole, to a square this wide.")
]
Epochs = Annotated[int, Field(ge=1, le=10_000, description="Passes over the training images.")]
Patience = Annotated[
    int,
    Field(
        ge=1, le=10_000, description="Stop after this many epochs with no lower validation loss."
    ),
]
Optimiser = Annotated[
    Literal["sgd", "adamw", "rprop"],
    Field(description="Rprop follows only the gradient's sign, so it needs full batches."),
]
Rate = Annotated[
    float,
    Field(
        gt=0, le=10, description="The peak learning rate; for Rprop, the size of the first step."
    ),
]
Decay = Annotated[float, Field(ge=0, le=1, description="The pull of each weight towards zero.")]
Crop = Annotated[
    float,
    Field(ge=0.05, le=1, description="The least share of an image that a training crop keeps."),
]
Hidden = Annotated[int, Field(ge=8, le=4096, description="Width of the fully connected layers.")]
Dropout = Annotated[
    float, Field(ge=0, le=0.9, description="The share dropped before each fully connected layer.")
]
FrozenShare = Annotated[
    float,
    Field(ge=0, le=1, description="The share of a pretrained network's layers left unchanged."),
]
BackboneRate = Annotated[
    float,
    Field(gt=0, le=1, description="Pretrained layers learn at this share of the learning rate."),
]


class Trained(DescriptorSpec):
    """What the training loop needs to know. The features are the last layer before the scores."""

    learnt = True
    shard_size = 512

    size: Size = 227
    epochs: Epochs = 60
    patience: Patience = 20
    batch_size: Annotated[int, Field(ge=1, le=1_000_000)] | Literal["full"] = Field(
        16, description="Images for each update, or full for all the training images."
    )
    optimiser: Optimiser = "sgd"
    learning_rate: Rate = 0.001
    momentum: float = Field(0.9, ge=0, lt=1, description="SGD's momentum.")
    weight_decay: Decay = 0.0005
    smoothing: float = Field(
        0.1, ge=0, le=0.5, description="The share of each label that is spread over all classes."
    )
    crop: Crop = 0.5
    flips: Literal["none", "horizontal", "both"] = Field(
        "horizontal", description="Choose none where a mirror image belongs to another class."
    )
    jitter: float = Field(
        0.2, ge=0, le=0.9, description="The most that training changes brightness and contrast by."
    )

    @property
    def side(self) -> int:
        return 2 * self.size

    @property
    def signed(self) -> bool:
        return False

    @property
    def scaling(self) -> Scaling:
        return "unit"


class Cnn7(Trained):
    """Four convolutional and three fully connected layers, trained from scratch."""

    kind: Literal["cnn7"] = "cnn7"
    title = "Seven-layer network"
    implementation = "classification.networks.scratch.Cnn7Network"

    size: Size = 96
    epochs: Epochs = 80
    patience: Patience = 80
    optimiser: Optimiser = "adamw"
    learning_rate: Rate = 0.0015
    crop: Crop = 0.35
    weight_decay: Decay = 0.05
    maps: int = Field(
        32, ge=4, le=256, description="Maps of the first layer; each later one has twice as many."
    )
    grid: int = Field(2, ge=1, le=3, description="The last maps are averaged in grid × grid cells.")
    hidden: Hidden = 256
    dropout: Dropout = 0.1
    centring: Literal["column", "mean-image"] = Field(
        "column", description="Subtract from each pixel its column's mean, or its training mean."
    )


class AlexNet(Trained):
    """AlexNet, trained from scratch. It needs many images, and is slow without a GPU."""

    kind: Literal["alexnet"] = "alexnet"
    title = "AlexNet"
    implementation = "classification.networks.scratch.AlexNetNetwork"

    size: Size = Field(227, ge=SMALLEST_ALEXNET)
    maps: int = Field(
        96, ge=3, le=192, description="Maps of the first layer; later ones keep their proportions."
    )
    hidden: Hidden = 4096
    dropout: Dropout = 0.5


class FineTune(Trained):
    """A pretrained timm network, trained further on your images."""

    kind: Literal["fine-tune"] = "fine-tune"
    title = "Fine-tuned network"
    implementation = "classification.networks.tuned.FineTunedNetwork"

    model: HubModel = "timm/resnet18.tv_in1k"
    weights: WeightsFile = ""
    frozen: FrozenShare = 0
    backbone_rate: BackboneRate = 0.1
    size: Size = 160
    epochs: Epochs = 12
    patience: Patience = 6
    optimiser: Optimiser = "adamw"
    learning_rate: Rate = 0.003
    weight_decay: Decay = 0.01
    crop: Crop = 0.7

    @property
    def signed(self) -> bool:
        return True

    @property
    def pretrained(self) -> Pretrained:
        return Pretrained(model=self.model, file=self.weights)


class Column(Trained):
    """One column of MF-PCNN: a convolutional network trained on colour, hue or value."""

    kind: Literal["column"] = "column"
    title = "MF-PCNN column"
    implementation = "classification.networks.column.ColumnNetwork"

    channel: Literal["rgb", "hue", "value"] = Field("rgb", description="What the column sees.")
    output: Literal["features", "entropy"] = Field(
        "features",
        description="The last layer, or the co-occurrence entropy of each map of the low layers.",
    )
    model: Literal["alexnet"] | HubModel = Field(
        "alexnet", description="alexnet, trained from scratch, or a convolutional timm network."
    )
    weights: WeightsFile = ""
    frozen: FrozenShare = 0
    backbone_rate: BackboneRate = 0.1
    added_layer: bool = Field(
        True, description="End in a layer that has one value for each map of the low layers."
    )
    low_maps: int = Field(
        352, ge=1, le=4096, description="The low layers are the first that have this many maps."
    )
    levels: int = Field(16, ge=2, le=64, description="Grey levels that each map is quantised to.")
    foreground: bool = Field(False, description="Black out the background first, with GrabCut.")

    @model_validator(mode="after")
    def _alexnet_fits(self) -> Self:
        if self.model == ALEXNET and self.size < SMALLEST_ALEXNET:
            raise ValueError(f"AlexNet needs a size of at least {SMALLEST_ALEXNET}")
        if self.model == ALEXNET and self.weights:
            raise ValueError("alexnet starts from scratch; name the timm model that the file fits")
        return self

    @property
    def scaling(self) -> Scaling:
        return "sum"

    @property
    def pretrained(self) -> Pretrained | None:
        return None if self.model == ALEXNET else Pretrained(model=self.model, file=self.weights)


class ErrorWeighted(FusionSpec):
    """Adds the branches up, each weighted by how few mistakes an SVM makes with it alone."""

    kind: Literal["error-weighted"] = "error-weighted"
    title = "Error-weighted sum"
    implementation = "classification.learning.weighted_fusion.ErrorWeightedSum"
    supervised = True

    weighting: Literal["best", "accuracy", "inverse"] = Field(
        "best", description="Weights follow 1 − error, 1 / error, or whichever validates better."
    )
    joined: tuple[str, ...] = Field(
        (), max_length=16, description="Branches that are appended to the sum instead of added."
    )
    joined_weight: float | None = Field(
        None, gt=0, le=100, description="Their weight beside the sum's 1. Empty tunes it."
    )

    def objection(self, branches: list[str]) -> str:
        for name in self.joined:
            if name not in branches:
                return f"the fusion joins {name!r}, but the branches are {', '.join(branches)}"
        return ""
