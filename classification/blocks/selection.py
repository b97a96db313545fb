"""Selection and reduction."""

from typing import Literal

from pydantic import Field

from classification.blocks.learning import Kernel, Logistic, Svm
from classification.blocks.spec import ClassifierSpec, SelectionSpec


class Forward(SelectionSpec):
    """Adds the feature that most raises validation accuracy, until none raises it."""

    kind: Literal["forward"] = "forward"
    title = "Sequential forward selection"
    implementation = "classification.learning.selection.ForwardSelection"

    driver: Literal["knn", "svm", "logistic"] = Field(
        "knn",
        description="The classifier that judges a set of features: knn by leaving one out, "
        "the others, far more slowly, over inner folds.",
    )
    voters: int = Field(1, ge=1, le=25, description="k, if the driver is knn.")
    driver_kernel: Kernel = Field("rbf", description="The kernel, if the driver is svm.")
    driver_cost: float = Field(10, gt=0, le=1e6, description="C, if the driver is svm or logistic.")
    max_features: int = Field(64, ge=1, le=4096, description="Stop at this many features.")
    max_images: int = Field(
        4000,
        ge=100,
        le=20000,
        description="Judge on at most this many images, drawn evenly from the classes.",
    )

    @property
    def classifier(self) -> ClassifierSpec | None:
        """The driver, unless it is leave-one-out k-NN."""
        if self.driver == "svm":
            return Svm(kernel=self.driver_kernel, cost=self.driver_cost, gamma=1)
        return Logistic(cost=self.driver_cost) if self.driver == "logistic" else None

    @property
    def needs_unsigned(self) -> bool:
        return self.classifier is not None and self.classifier.needs_unsigned


class Pca(SelectionSpec):
    """Projects on the directions in which the training images vary most."""

    kind: Literal["pca"] = "pca"
    title = "Principal components"
    implementation = "classification.learning.reduction.PrincipalComponents"
    supervised = False
    projects = True

    dimensions: int | None = Field(
        None,
        ge=1,
        le=4096,
        description="How many directions to keep at most. Empty keeps 99% of the variance.",
    )


class Lda(SelectionSpec):
    """Projects on the directions that part the classes most, relative to their own spread."""

    kind: Literal["lda"] = "lda"
    title = "Fisher's linear discriminants"
    implementation = "classification.learning.reduction.FisherDiscriminants"
    projects = True

    dimensions: int | None = Field(
        None,
        ge=1,
        le=4096,
        description="How many directions to keep at most. There is one fewer than classes.",
    )
    shrinkage: float | None = Field(
        None,
        ge=0,
        le=1,
        description="How far to pull the classes' covariance towards a sphere, which guards "
        "against too few images. Empty uses Ledoit and Wolf's estimate.",
    )
