"""The model file, as far as it can be read and changed without torch."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError, model_validator

from classification.bundle import (
    ARRAYS,
    DamagedBundleError,
    opened,
    read_arrays,
    read_manifest,
    write_bundle,
)
from classification.errors import InputError
from classification.files import fingerprint
from classification.recipe import Recipe
from classification.recipe_files import explain
from classification.report import Exhibit
from classification.store import Store
from classification.weights import Weights

FORMAT = 1
SUFFIX = ".sightbench"


class ValidationScore(BaseModel):
    """On inner folds of the training images. None if no class had two to spare."""

    balanced_accuracy: float | None
    brier: float | None


class References(BaseModel):
    """The training images that a model remembers."""

    keys: list[str]
    names: list[str]
    labels: list[str]


class ModelInfo(BaseModel):
    """A model file's manifest."""

    format: int = FORMAT
    recipe: Recipe
    versions: dict[str, int]  # of each block, by "role/kind"
    classes: list[str] = Field(min_length=2)
    weights: list[Weights]
    tile: int | None = Field(ge=1)  # it was trained on tiles of this side
    widths: dict[str, int]  # of each input's vectors
    n_train: int
    n_features: int
    validation: ValidationScore
    references: References
    exhibits: list[Exhibit]
    threshold: float | None = Field(None, ge=0, le=1)  # less sure answers are marked for review
    good_classes: list[str] = []
    checksum: str = ""  # of the arrays
    seconds: float = 0.0  # that the last fit took

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.widths.keys() != self.recipe.inputs.keys():
            raise ValueError("its widths are not those of its branches")
        if {w.source for w in self.weights} - {d.pretrained for d in self.recipe.descriptors}:
            raise ValueError("its weights are not those of its recipe")
        return self

    @classmethod
    def read(cls, path: Path) -> "ModelInfo":
        if not path.is_file():
            raise InputError(f"there is no model file {path}")
        manifest = read_manifest(path)
        if not isinstance(manifest.get("format"), int):
            raise DamagedBundleError(path)
        newer = f"{path.name} was made by a newer Sightbench; upgrade to open it"
        if manifest["format"] > FORMAT:
            raise InputError(newer)
        try:
            info = cls.model_validate(manifest)
        except ValidationError as error:
            raise InputError(
                f"{path.name} is damaged, or was made by a newer Sightbench: {explain(error)}"
            ) from error
        if any(
            info.versions.get(name, 0) > ours for name, ours in block_versions(info.recipe).items()
        ):
            raise InputError(newer)
        return info


def block_versions(recipe: Recipe) -> dict[str, int]:
    return {f"{block.role}/{block.kind}": block.version for block in recipe.blocks}


@dataclass(frozen=True)
class Validation:
    """Out-of-fold answers for training images."""

    targets: NDArray[np.int64]  # (images,)
    probabilities: NDArray[np.float32]  # (images, classes)


def read_validation(path: Path) -> Validation:
    arrays = read_arrays(path)
    return Validation(arrays["validation/targets"], arrays["validation/probabilities"])


def image_marks(keys: Iterable[str]) -> NDArray[np.int64]:
    """A number for each `Sample.key`, by which a model knows the images that it learnt from."""
    return np.array([int(fingerprint(key)[:15], 16) for key in keys], dtype=np.int64)


def was_trained_on(path: Path, keys: Iterable[str]) -> list[bool]:
    return np.isin(image_marks(keys), read_arrays(path)["training/images"]).tolist()


def export(
    path: Path,
    target: Path,
    *,
    with_weights: bool = False,
    store: Store | None = None,
    **changes: object,
) -> None:
    """Write a copy of the model, with `changes` to its manifest such as a `threshold`."""
    info = ModelInfo.model_validate(dict(ModelInfo.read(path)) | changes)
    store = store or Store()
    attachments: dict[str, Path] = {}
    for weights in info.weights if with_weights else []:
        if not weights.present(store):
            raise InputError(f"the weights of {weights.source.model} are not in this installation")
        attachments |= {f"weights/{weights.checksum}/{f.name}": f for f in weights.files(store)}
    with opened(path) as archive:
        arrays = archive.read(ARRAYS)
    write_bundle(target, info.model_dump(mode="json"), arrays, attachments=attachments)
