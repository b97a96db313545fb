"""Fusion and classifiers."""

from typing import Literal

from pydantic import Field

from classification.blocks.spec import ClassifierSpec, FusionSpec

Kernel = Literal["linear", "rbf", "chi2", "intersection"]


class Concatenate(FusionSpec):
    """Joins the branches' vectors end to end."""

    kind: Literal["concatenate"] = "concatenate"
    title = "Concatenate"
    implementation = "classification.learning.fusion.Concatenation"

    balance: bool = Field(
        True, description="Give every branch the same total variance, however long it is."
    )


class TunedWeights(FusionSpec):
    """Joins the branches end to end, each weighted by how much it helps on validation images."""

    kind: Literal["tuned-weights"] = "tuned-weights"
    title = "Concatenate with tuned weights"
    implementation = "classification.learning.tuned_fusion.TunedJoining"
    supervised = True

    max_images: int = Field(
        700,
        ge=100,
        le=4000,
        description="Tune on at most this many images, drawn evenly from the classes.",
    )


class Svm(ClassifierSpec):
    """A support vector machine. Parameters left empty are tuned on training folds."""

    kind: Literal["svm"] = "svm"
    title = "Support vector machine"
    implementation = "classification.learning.svm.SupportVectorMachine"

    kernel: Kernel = Field("rbf", description="χ² and intersection are for histograms.")
    loss: Literal["hinge", "squared"] = Field(
        "hinge",
        description="hinge: a classic machine for each pair of classes; squared: one "
        "least-squares machine for all, often better with few images a class. "
        "Large training sets always use squared.",
    )
    cost: float | None = Field(None, gt=0, le=1e6, description="C, the price of a mistake.")
    gamma: float | None = Field(
        None,
        gt=0,
        le=100,
        description="RBF and χ² use exp(−gamma × distance / mean training distance).",
    )

    @property
    def needs_unsigned(self) -> bool:
        return self.kernel in ("chi2", "intersection")


class Logistic(ClassifierSpec):
    """Multinomial logistic regression, also known as a softmax head."""

    kind: Literal["logistic"] = "logistic"
    title = "Logistic regression"
    implementation = "classification.learning.logistic.LogisticRegression"

    cost: float | None = Field(
        None, gt=0, le=1e6, description="C, the inverse of the L2 penalty. Empty tunes it."
    )


class Knn(ClassifierSpec):
    """The nearest training images vote, each by the inverse of its squared distance."""

    kind: Literal["knn"] = "knn"
    title = "Nearest neighbours"
    implementation = "classification.learning.neighbours.NearestNeighbours"

    neighbours: int | None = Field(
        None, ge=1, le=100, description="k, how many images vote. Empty tunes it."
    )
