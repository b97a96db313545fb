"""Which pretrained weights an installation holds. They are kept for good, not cached."""

from pathlib import Path

from pydantic import Field

from classification.blocks.spec import Frozen, Pretrained
from classification.errors import InputError
from classification.files import fingerprint, written
from classification.store import Store

TENSORS = "model.safetensors"
CONFIGS = ("config.json", "preprocessor_config.json")

MEGABYTES = {
    "facebook/detr-resnet-50": 167,
    "google/siglip2-base-patch16-224": 1501,
    "timm/resnet18.a1_in1k": 47,
    "timm/resnet18.tv_in1k": 47,
    "timm/resnet50.a1_in1k": 103,
    "timm/vgg16.tv_in1k": 553,
    "timm/vit_base_patch14_dinov2.lvd142m": 346,
    "timm/vit_small_patch14_dinov2.lvd142m": 88,
}


class Weights(Frozen):
    """Exactly which weights: where they came from, and a checksum of tensors and configuration."""

    source: Pretrained
    revision: str = ""  # the hub's commit
    checksum: str = Field(pattern=r"^[0-9a-f]{64}$")

    def folder(self, store: Store) -> Path:
        return store.root / "pretrained" / self.checksum

    def files(self, store: Store) -> list[Path]:
        paths = [self.folder(store) / name for name in (TENSORS, *CONFIGS)]
        return [path for path in paths if path.exists()]

    def present(self, store: Store) -> bool:
        return (self.folder(store) / TENSORS).exists()


class Download(Frozen):
    model: str
    megabytes: int | None  # known for the models that presets use

    def __str__(self) -> str:
        return f"{self.model} ({self.megabytes:,} MB)" if self.megabytes else self.model


def supplied_file(source: Pretrained, store: Store) -> Path:
    path = store.root / "weights" / source.file
    if not path.is_file():
        raise InputError(f"there is no weights file {source.file!r}; put it in {path.parent}")
    return path


def source_key(source: Pretrained, store: Store) -> str:
    """Names the source as it is now, so a supplied file that was replaced is read anew."""
    if not source.file:
        return fingerprint(source.model)
    status = supplied_file(source, store).stat()
    return fingerprint(source.model, source.file, status.st_size, status.st_mtime_ns)


def installed(source: Pretrained, store: Store) -> Weights | None:
    record = _record(source, store)
    if not record.exists():
        return None
    weights = Weights.model_validate_json(record.read_bytes())
    return weights if weights.present(store) else None


def remember(weights: Weights, store: Store) -> None:
    """Make these the weights that recipes get when they name their source."""
    with written(_record(weights.source, store)) as temporary:
        temporary.write_text(weights.model_dump_json(), encoding="utf-8")


def _record(source: Pretrained, store: Store) -> Path:
    return store.root / "pretrained" / f"{source_key(source, store)}.json"
