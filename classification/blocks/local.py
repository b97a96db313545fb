"""Descriptors of small neighbourhoods: V1 filters, the census transform and SIFT."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from classification.blocks.spec import DescriptorSpec, Frozen, Scaling

MOST_LOCAL_VALUES = 2**26  # of one image's local descriptors: 256 MB

Levels = Annotated[
    tuple[Annotated[int, Field(ge=1, le=8)], ...],
    Field(
        min_length=1,
        max_length=8,
        description="Each level L cuts the image into L×L cells; several levels are joined.",
    ),
    BeforeValidator(lambda levels: (levels,) if isinstance(levels, int) else levels),
]


class Grid(Frozen):
    """The parameters of a block that describes each cell of a grid."""

    levels: Levels = (4,)
    overlap: float = Field(
        0, ge=0, le=0.5, description="The share of a cell's side that its neighbour also covers."
    )

    @field_validator("levels")
    @classmethod
    def _coarse_to_fine(cls, levels: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(levels)))

    @property
    def n_cells(self) -> int:
        return sum(level**2 for level in self.levels)


class GreySpec(DescriptorSpec):
    """A descriptor of the grey image, at a bounded size."""

    longest: int = Field(
        512, ge=32, le=2048, description="Larger images are shrunk to this longer side, in pixels."
    )

    @property
    def side(self) -> int:
        return self.longest


class DenseSpec(GreySpec):
    """A local descriptor at every point of a regular lattice."""

    stride: int

    @property
    def local(self) -> bool:
        return True

    @property
    def dimensions(self) -> int:
        raise NotImplementedError

    @property
    def most_values(self) -> int:
        """How many numbers the largest image gives."""
        return (self.longest // self.stride) ** 2 * self.dimensions

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.most_values > MOST_LOCAL_VALUES:
            raise ValueError(
                f"{self.kind} would give {self.most_values:,} values an image, and at most "
                f"{MOST_LOCAL_VALUES:,} are allowed; raise stride or lower longest"
            )
        return self


class V1(DenseSpec):
    """Responses of odd and even oriented filters, like the primary visual cortex's cells."""

    kind: Literal["v1"] = "v1"
    title = "V1 filters"
    implementation = "classification.features.v1.V1Filters"

    scales: int = Field(
        3, ge=1, le=6, description="Filter sizes, from σ = 1 pixel, each √2 times the last."
    )
    orientations: int = Field(6, ge=1, le=16, description="Directions, spread over 180°.")
    elongation: float = Field(2, ge=1, le=4, description="A filter's length over its width.")
    stride: int = Field(
        1, ge=1, le=32, description="Pixels between described points. 4 is 16 times less work."
    )

    @property
    def dimensions(self) -> int:
        return 2 * self.scales * self.orientations


class Census(Grid, GreySpec):
    """For each cell, a 256-bin histogram of how pixels compare with their eight neighbours."""

    kind: Literal["census"] = "census"
    title = "Census transform"
    implementation = "classification.features.census.CensusHistograms"

    @property
    def signed(self) -> bool:
        return False

    @property
    def scaling(self) -> Scaling:
        return "root"


class DenseSift(DenseSpec):
    """Upright SIFT descriptors of equal patches on a regular lattice."""

    kind: Literal["dense-sift"] = "dense-sift"
    title = "Dense SIFT"
    implementation = "classification.features.sift.DenseSiftDescriptor"
    sample_size = 128

    patch: int = Field(16, ge=4, le=64, multiple_of=4, description="A patch's side, in pixels.")
    stride: int = Field(8, ge=1, le=32, description="Pixels between patches.")
    root: bool = Field(True, description="RootSIFT: take the square root of each bin's share.")

    @property
    def dimensions(self) -> int:
        return 128

    @property
    def signed(self) -> bool:
        return False


class Sift(GreySpec):
    """SIFT descriptors at detected keypoints, whatever their size and rotation."""

    kind: Literal["sift"] = "sift"
    title = "Keypoint SIFT"
    implementation = "classification.features.sift.KeypointSift"
    shard_size = 256
    sample_size = 128

    keypoints: int = Field(
        1000, ge=1, le=10_000, description="The most keypoints to keep, strongest first."
    )
    contrast: float = Field(
        0.04, gt=0, le=1, description="Keypoints of lower contrast are dropped (OpenCV's scale)."
    )
    root: bool = Field(True, description="RootSIFT: take the square root of each bin's share.")

    @property
    def local(self) -> bool:
        return True

    @property
    def signed(self) -> bool:
        return False
