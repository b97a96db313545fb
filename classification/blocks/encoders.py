"""Encoders: what is learnt over descriptors to give one vector an image."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from classification.blocks.local import Census, Grid, Levels
from classification.blocks.spec import DescriptorSpec, EncoderSpec

MOST_FEATURES = 2**16  # of one image's vector: 256 kB


def _check_length(length: int, remedy: str) -> None:
    if length > MOST_FEATURES:
        raise ValueError(
            f"that gives {length:,} features an image, and at most {MOST_FEATURES:,} are "
            f"allowed; use fewer {remedy}"
        )


class Words(Grid, EncoderSpec):
    """For each cell, a histogram of the k-means words nearest to its local descriptors."""

    kind: Literal["words"] = "words"
    title = "Visual words"
    implementation = "classification.encoding.words.BagOfWords"
    local = True
    signed = False

    words: int = Field(100, ge=2, le=4096, description="The size of each vocabulary.")
    shared: bool = Field(
        False, description="One vocabulary for the whole image, instead of one for each cell."
    )
    weighting: Literal["cells", "pyramid"] = Field(
        "cells",
        description="cells: each cell's histogram sums to 1; pyramid: counts weigh more at "
        "finer levels, as in the pyramid match kernel, and the whole vector sums to 1.",
    )

    @model_validator(mode="after")
    def _short_enough(self) -> Self:
        _check_length(self.words * self.n_cells, "words or levels")
        return self


class CellPca(EncoderSpec):
    """Reduces each cell's census histogram by that cell's own principal components (PACT)."""

    kind: Literal["cell-pca"] = "cell-pca"
    title = "PCA for each cell"
    implementation = "classification.encoding.pca.CellComponents"
    local = False

    components: int = Field(40, ge=1, le=256, description="Values kept of each cell's 256.")
    root: bool = Field(True, description="Take the square root of the histograms first.")

    def objection(self, descriptor: DescriptorSpec) -> str:
        if isinstance(descriptor, Census):
            return ""
        return f"{self.kind} needs the cell histograms of census, not {descriptor.kind}"


class Fisher(EncoderSpec):
    """How an image's local descriptors pull on a Gaussian mixture's parameters."""

    kind: Literal["fisher"] = "fisher"
    title = "Fisher vector"
    implementation = "classification.encoding.fisher.FisherVectors"
    local = True

    gaussians: int = Field(32, ge=1, le=512, description="Components of the diagonal mixture.")
    dimensions: int = Field(
        64, ge=1, le=512, description="PCA first reduces longer descriptors to this length."
    )

    @model_validator(mode="after")
    def _short_enough(self) -> Self:
        _check_length(self.gaussians * (2 * self.dimensions + 1), "gaussians or dimensions")
        return self


class SparseCodes(Grid, EncoderSpec):
    """Writes each local descriptor as a few atoms, and keeps each atom's maximum in each cell."""

    kind: Literal["sparse-codes"] = "sparse-codes"
    title = "Sparse codes"
    implementation = "classification.encoding.sparse.PooledSparseCodes"
    local = True
    signed = False

    levels: Levels = (1, 2, 4)
    atoms: int = Field(256, ge=2, le=4096, description="The size of the dictionary.")
    penalty: float = Field(
        0.3,
        ge=0.05,
        le=1,
        description="λ in ‖x − Bc‖² + λ‖c‖₁, where x has length 1. More gives sparser codes.",
    )

    @model_validator(mode="after")
    def _short_enough(self) -> Self:
        _check_length(self.atoms * self.n_cells, "atoms or levels")
        return self


class CountEncoder(EncoderSpec):
    """An encoder that reads a vector as the counts of named objects."""

    local = False
    signed = False

    synonyms: str = Field(
        "",
        max_length=10_000,
        description="Names to count as one, such as: couch = sofa; tv = television = telly. "
        "Plurals, letter case, hyphens and spaces are merged without being listed.",
    )

    @field_validator("synonyms")
    @classmethod
    def _well_formed(cls, synonyms: str) -> str:
        for names in _synonym_sets(synonyms):
            if len(names) < 2 or not all(names):
                raise ValueError(f"write synonyms as 'couch = sofa', not {'='.join(names)!r}")
        return synonyms

    @property
    def synonym_sets(self) -> list[list[str]]:
        return _synonym_sets(self.synonyms)

    def objection(self, descriptor: DescriptorSpec) -> str:
        if descriptor.signed and not descriptor.local:
            return f"{self.kind} needs counts, but this {descriptor.kind} gives signed values"
        return super().objection(descriptor)


def _synonym_sets(text: str) -> list[list[str]]:
    entries = text.replace("\n", ";").split(";")
    return [[name.strip() for name in entry.split("=")] for entry in entries if entry.strip()]


class ObjectTopics(CountEncoder):
    """Keeps the objects that tell the classes apart, and drops those common to many (LOD)."""

    kind: Literal["object-topics"] = "object-topics"
    title = "Object topics"
    implementation = "classification.encoding.object_topics.DiscriminativeObjects"
    supervised = True

    words_per_topic: int = Field(7, ge=1, le=1000, description="Objects kept for each class.")
    smoothing: float = Field(
        1, gt=0, le=1000, description="β, the Dirichlet prior: a count added for every object."
    )
    top: int = Field(
        20, ge=0, le=1000, description="T, how many objects count as a class's most frequent."
    )
    common_in: int | None = Field(
        None,
        ge=2,
        le=10_000,
        description="m: prune an object that is among the most frequent of this many classes. "
        "Empty means a third of them, and at least 2.",
    )


class LatentTopics(CountEncoder):
    """Describes an image by its mixture of topics, which are learnt without labels."""

    kind: Literal["latent-topics"] = "latent-topics"
    title = "Latent topics (LDA, pLSA)"
    implementation = "classification.encoding.latent_topics.TopicMixtures"

    method: Literal["lda", "plsa"] = Field(
        "lda",
        description="lda: latent Dirichlet allocation; plsa: probabilistic latent semantic "
        "analysis.",
    )
    topics: int = Field(30, ge=2, le=256, description="How many topics to learn.")
    length: float = Field(
        100,
        ge=1,
        le=10_000,
        description="Counts are scaled so that the average training image has this many words. "
        "With only a few, LDA's priors drown them.",
    )
