"""What a registry entry declares. Nothing here imports torch."""

from importlib import import_module
from types import NoneType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ModelWrapValidatorHandler, model_validator

if TYPE_CHECKING:
    from classification.runtime import Runtime

Scaling = Literal["standard", "unit", "root", "sum", "none"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _none_in_words(cls, data: Any) -> Any:
        """TOML has no null, so a field that may be empty also takes the word "none"."""
        if not isinstance(data, dict):
            return data
        fields = cls.model_fields.items()
        optional = {name for name, field in fields if NoneType in get_args(field.annotation)}
        return {k: None if k in optional and v == "none" else v for k, v in data.items()}


class Pretrained(Frozen):
    """A hub model, optionally with its weights taken from a file that an admin supplied."""

    model: str
    file: str = ""


class Spec(Frozen):
    """A block's parameters. Declaring a subclass with a `kind` registers it under its role.

    The docstring and each field's description are the help that forms and the reference show.
    """

    kind: str

    role: ClassVar[str]
    registry: ClassVar[dict[str, Any]]  # the role's entries, by kind
    title: ClassVar[str]
    implementation: ClassVar[str]  # dotted path of the class
    version: ClassVar[int] = 1  # raise it when the same parameters start to give other numbers

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "role" in vars(cls):
            cls.registry = {}
        elif "implementation" in vars(cls):
            cls.registry[cls.model_fields["kind"].default] = cls

    @model_validator(mode="wrap")
    @classmethod
    def _as_registered(cls, value: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        """Let a role's base class stand for whichever of its entries `kind` names."""
        if "role" not in vars(cls) or not isinstance(value, dict):
            return handler(value)
        kind = value.get("kind")
        if not isinstance(kind, str) or kind not in cls.registry:
            problem = "it needs a kind" if kind is None else f"no {cls.role} is called {kind!r}"
            raise ValueError(f"{problem}; choose {', '.join(cls.registry)}")
        return cls.registry[kind].model_validate(value)

    def identity(self) -> dict[str, Any]:
        """Everything about the block that decides its results, for cache keys."""
        return {**self.model_dump(mode="json"), "version": self.version}

    def build(self, runtime: "Runtime", seed: int = 0) -> Any:
        module, _, name = self.implementation.rpartition(".")
        return getattr(import_module(module), name)(self, runtime, seed)


class DescriptorSpec(Spec):
    """Descriptors that differ only in a field called `output` share one fit and one pass."""

    role = "descriptor"

    learnt: ClassVar[bool] = False  # a network, trained on the training images first
    shard_size: ClassVar[int] = 1024  # images in one extraction job
    sample_size: ClassVar[int] = 512  # local descriptors kept of an image, for vocabularies

    @property
    def local(self) -> bool:
        """Whether it gives many descriptors an image, which need an encoder, or one vector."""
        return False

    @property
    def signed(self) -> bool:
        """Whether a value can be negative."""
        return True

    @property
    def scaling(self) -> Scaling:
        """The scaling that suits its vectors."""
        return "standard"

    @property
    def side(self) -> int | None:
        """The decoder may shrink an image as long as both sides keep this many pixels."""
        return None

    @property
    def pretrained(self) -> Pretrained | None:
        return None

    def pass_identity(self) -> dict[str, Any]:
        return {name: value for name, value in self.identity().items() if name != "output"}


class EncoderSpec(Spec):
    role = "encoder"

    local: ClassVar[bool]  # whether it takes local descriptors, or one vector an image
    signed: ClassVar[bool] = True
    scaling: ClassVar[Scaling] = "none"
    supervised: ClassVar[bool] = False  # it reads labels, so each inner fold refits it

    def objection(self, descriptor: DescriptorSpec) -> str:
        """Why it cannot follow this descriptor, if it cannot."""
        if self.local == descriptor.local:
            return ""
        wanted = "local descriptors" if self.local else "one vector an image"
        return f"{self.kind} needs {wanted}, which {descriptor.kind} does not give"


class FusionSpec(Spec):
    role = "fusion"

    supervised: ClassVar[bool] = False

    def objection(self, branches: list[str]) -> str:
        """Why it cannot fuse the branches of these names, if it cannot."""
        return ""


class SelectionSpec(Spec):
    role = "selection"

    supervised: ClassVar[bool] = True
    projects: ClassVar[bool] = False  # it mixes features, with any sign, instead of picking some

    @property
    def needs_unsigned(self) -> bool:
        """Whether it is defined only for features that are never negative."""
        return False


class ClassifierSpec(Spec):
    role = "classifier"

    balanced: bool = Field(
        True, description="Treat every class as equally important, however few images it has."
    )

    @property
    def needs_unsigned(self) -> bool:
        """Whether it is defined only for features that are never negative."""
        return False


class ContextSpec(Spec):
    role = "context"

    @property
    def descriptor(self) -> DescriptorSpec:
        """What it reads from each image, beside the classifier's answer."""
        raise NotImplementedError


ROLES = (DescriptorSpec, EncoderSpec, FusionSpec, SelectionSpec, ClassifierSpec, ContextSpec)
