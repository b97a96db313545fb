"""The steps that a recipe unfolds into. Each is plain data, named by a key of its inputs."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, ClassVar, Literal, NamedTuple

from pydantic import Field, SerializeAsAny, TypeAdapter

from classification.blocks import DescriptorSpec, EncoderSpec, SelectionSpec
from classification.blocks.spec import Pretrained
from classification.data.decoding import DECODER_VERSION
from classification.data.sample import Sample
from classification.files import fingerprint
from classification.recipe import FeatureConfig, Recipe
from classification.results import Candidate
from classification.training_set import TrainingSet
from classification.weights import Weights

# Raise it when scaling, tuning, calibration or scoring change, so that cached models are refitted.
FITTING_VERSION = 1


class Fitted(NamedTuple):
    """Arrays that an earlier step stored."""

    key: str
    checksum: str


@dataclass(frozen=True)
class Tap:
    """One array for each image: a descriptor's output, its encoding, or a sample of its points."""

    descriptor: SerializeAsAny[DescriptorSpec]
    weights: Weights | None = None
    network: Fitted | None = None
    encoder: SerializeAsAny[EncoderSpec] | None = None
    vocabulary: Fitted | None = None

    @cached_property
    def pass_key(self) -> str:
        """Equal for taps that one run of the descriptor serves."""
        arrays = [source and source.checksum for source in (self.weights, self.network)]
        return fingerprint(DECODER_VERSION, self.descriptor.pass_identity(), arrays)

    @cached_property
    def key(self) -> str:
        encoding = (
            self.encoder and self.vocabulary and (self.encoder.identity(), self.vocabulary.checksum)
        )
        return fingerprint(self.pass_key, self.descriptor.identity(), encoding)

    @property
    def company(self) -> str:
        """Equal for taps that are extracted together: cheap descriptors share the decoding."""
        return self.pass_key if self.weights or self.network else str(self.descriptor.side)

    @property
    def fits(self) -> list[Fitted]:
        return [fitted for fitted in (self.network, self.vocabulary) if fitted]


@dataclass(frozen=True)
class BaseStep:
    key: str
    title: str


@dataclass(frozen=True)
class Fetch(BaseStep):
    source: Pretrained
    optional: bool  # a failure is then stored as the step's result
    action: Literal["fetch"] = "fetch"
    kind: ClassVar[str] = "download"


@dataclass(frozen=True)
class Extract(BaseStep):
    taps: list[Tap]
    samples: list[Sample]
    action: Literal["extract"] = "extract"

    @property
    def kind(self) -> str:
        return "encoding" if any(tap.encoder for tap in self.taps) else "extraction"


@dataclass(frozen=True)
class FitNetwork(BaseStep):
    tap: Tap
    training: TrainingSet
    action: Literal["network"] = "network"
    kind: ClassVar[str] = "training"


@dataclass(frozen=True)
class FitVocabulary(BaseStep):
    encoder: SerializeAsAny[EncoderSpec]
    tap: Tap
    images: list[str]  # `Sample.key`
    seed: int
    action: Literal["vocabulary"] = "vocabulary"
    kind: ClassVar[str] = "vocabulary"


@dataclass(frozen=True)
class FitFront(BaseStep):
    config: FeatureConfig
    selection: SerializeAsAny[SelectionSpec] | None
    taps: dict[str, Tap]
    training: TrainingSet
    leave_one_out: bool
    action: Literal["front"] = "front"

    @property
    def kind(self) -> str:
        return "selection" if self.selection else "vocabulary"


@dataclass(frozen=True)
class FitModel(BaseStep):
    recipe: Recipe
    taps: dict[str, Tap]
    front: Fitted | None  # None if it is too slight to be a step of its own
    training: TrainingSet
    leave_one_out: bool
    action: Literal["model"] = "model"
    kind: ClassVar[str] = "training"


@dataclass(frozen=True)
class Examination:
    """A fitted model and its test images."""

    model: Fitted
    taps: dict[str, Tap]
    samples: list[Sample]


@dataclass(frozen=True)
class Evaluate(BaseStep):
    examinations: list[Examination]  # the first is of the model that is kept
    split: str
    warnings: list[str]
    candidates: list[Candidate]
    training_seconds: float
    seconds_per_image: float
    action: Literal["evaluate"] = "evaluate"
    kind: ClassVar[str] = "evaluation"


Step = Fetch | Extract | FitNetwork | FitVocabulary | FitFront | FitModel | Evaluate


@cache
def _adapter() -> TypeAdapter[Step]:
    return TypeAdapter(Annotated[Step, Field(discriminator="action")])


def dump_step(step: Step) -> str:
    return _adapter().dump_json(step).decode()


def load_step(text: str) -> Step:
    return _adapter().validate_json(text)
