"""What each kind of block implements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import torch
from PIL.Image import Image
from torch import Tensor

from classification.data.sample import Sample
from classification.report import Exhibit
from classification.runtime import Runtime

Setting = dict[str, float]  # values for the parameters that a recipe leaves to be tuned


@dataclass(frozen=True)
class Points:
    """The local descriptors of a batch of images, packed image after image."""

    values: Tensor  # (points, dimensions)
    positions: Tensor  # (points, 2): y and x as shares of the image's height and width, in [0, 1)
    owners: Tensor  # (points,): the image that each belongs to, ascending
    n_images: int  # an image may own no points


class Fold(NamedTuple):
    """Row numbers of one inner fold."""

    train: Tensor
    valid: Tensor


@dataclass(frozen=True)
class Labels:
    """What is known about the rows that a block is fitted on."""

    targets: Tensor  # (rows,): indices into `classes`; a class may have no row
    groups: Tensor  # (rows,): rows of one group must never validate each other
    classes: Sequence[str]
    reserved: Fold | None = None  # if a network was trained: the rows it saw and did not see

    def __getitem__(self, rows: Tensor) -> "Labels":
        return Labels(self.targets[rows], self.groups[rows], self.classes)

    def counts(self) -> Tensor:
        """(classes,): the rows that each has."""
        return torch.bincount(self.targets, minlength=len(self.classes))

    def weights(self, *, balanced: bool = True) -> Tensor:
        """(rows,), of mean 1. If `balanced`, every class weighs the same in all."""
        weights = self.counts()[self.targets].float() ** (-1 if balanced else 0)
        return weights / weights.mean()


class Block[S]:
    """A block keeps all that it learns in tensors whose names end in an underscore.

    `S` is the type of its parameters.
    """

    def __init__(self, spec: S, runtime: Runtime, seed: int = 0) -> None:
        self.spec = spec
        self.runtime = runtime
        self.seed = seed
        self.device = torch.device(runtime.device)

    def state(self) -> dict[str, Tensor]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def load_state(self, state: dict[str, Tensor]) -> Self:
        vars(self).update(
            {name: value.to(self.device) for name, value in state.items() if name.endswith("_")}
        )
        return self

    def exhibits(self) -> list[Exhibit]:
        """What to show of the fit. Called right after `fit`, never after `load_state`."""
        return []


class Assembly:
    """Named blocks that are saved and loaded as one."""

    def parts(self) -> "Mapping[str, Block | Assembly]":
        raise NotImplementedError

    def state(self) -> dict[str, Tensor]:
        return {
            f"{name}/{key}": value
            for name, part in self.parts().items()
            for key, value in part.state().items()
        }

    def load_state(self, state: dict[str, Tensor]) -> Self:
        for name, part in self.parts().items():
            part.load_state(under(name, state))
        return self

    def exhibits(self) -> list[Exhibit]:
        return [exhibit for part in self.parts().values() for exhibit in part.exhibits()]


def under(name: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    """The state of one part of an assembly."""
    prefix = f"{name}/"
    return {key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)}


class Descriptor[S](Block[S]):
    weights: Path  # set before use if the spec is `pretrained`: the folder with its files

    def __init__(self, spec: S, runtime: Runtime, seed: int = 0) -> None:
        super().__init__(spec, runtime, seed)
        # A CPU is fastest while its work fits the cache; a GPU needs many images to stay busy.
        self.batch_size = 64 if self.device.type == "cpu" else 256

    def transform(self, images: Sequence[Image]) -> Tensor | Points:
        """Describe images of mode L or RGB and any sizes, each independently of the others.

        Gives finite float32 on the block's device: (images, features), or `Points` if local.
        """
        raise NotImplementedError

    def transform_outputs(
        self, images: Sequence[Image], specs: Sequence[S]
    ) -> list[Tensor | Points]:
        """Describe the images for each of `specs`, which differ from `spec` only in `output`."""
        return [self.transform(images)] * len(specs)

    def transform_columns(self, images: Sequence[Image], columns: Sequence[int]) -> Tensor:
        """Only these features, (images, columns). Override it where that saves work."""
        vectors = self.transform(images)
        assert isinstance(vectors, Tensor)
        return vectors[:, list(columns)]

    def names(self, spec: S) -> list[str]:
        """A name for each feature of that output, where they have names."""
        return []


class Network[S](Descriptor[S]):
    def fit(self, train: Sequence[Sample], valid: Sequence[Sample], *, checkpoint: Path) -> Self:
        """Learn from `train`, stop by `valid`, and resume from `checkpoint` if it exists."""
        raise NotImplementedError


class LocalEncoder[S](Block[S]):
    def fit(self, sample: Points) -> Self:
        raise NotImplementedError

    def transform(self, points: Points) -> Tensor:
        """(images, features)"""
        raise NotImplementedError

    def typical_points(self, sample: Points) -> dict[str, Tensor]:
        """For some of what it learnt, by name, the rows of `sample` that show it best."""
        return {}


class Transformer[S](Block[S]):
    """An encoder of vectors, or a selection: (rows, features) to (rows, other features)."""

    def fit(self, features: Tensor, labels: Labels, names: Sequence[str]) -> Self:
        """`names` has one entry for each feature."""
        raise NotImplementedError

    def transform(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def used_columns(self) -> list[int] | None:
        """The only input features that `transform` reads; None if it reads all."""
        return None


class Fusion[S](Block[S]):
    def fit(self, branches: dict[str, Tensor], labels: Labels) -> Self:
        raise NotImplementedError

    def transform(self, branches: dict[str, Tensor]) -> Tensor:
        raise NotImplementedError


class Classifier[S](Block[S]):
    """Gives uncalibrated class scores, at any of the settings that it offers for tuning."""

    def settings(self) -> list[Setting]:
        """What to try. The first is used when nothing can be validated."""
        raise NotImplementedError

    def validate(self, features: Tensor, labels: Labels, folds: Sequence[Fold]) -> Tensor:
        """(settings, validation rows, classes): scores for each fold's `valid` in turn."""
        raise NotImplementedError

    def fit(self, features: Tensor, labels: Labels, setting: Setting) -> Self:
        raise NotImplementedError

    def scores(self, features: Tensor) -> Tensor:
        """(rows, classes), finite, and higher for the likelier class."""
        raise NotImplementedError


class Rescorer[S](Block[S]):
    def fit(
        self,
        context: Tensor,
        labels: Labels,
        names: Sequence[str],
        folds: Sequence[Fold],
        log_probabilities: Tensor,
    ) -> Tensor:
        """Learn to correct the classifier, and return its corrected validation scores.

        `context` is (rows, features) of the spec's descriptor. `log_probabilities` and the result
        are (validation rows, classes), for each fold's `valid` in turn.
        """
        raise NotImplementedError

    def rescore(self, log_probabilities: Tensor, context: Tensor) -> Tensor:
        """Scores, (images, classes), whose softmax gives the corrected probabilities."""
        raise NotImplementedError
