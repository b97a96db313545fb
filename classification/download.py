"""Brings pretrained weights into an installation, as safetensors beside their configuration."""

import hashlib
import io
import json
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import RemoteEntryNotFoundError, RepositoryNotFoundError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from tqdm import tqdm

from classification.blocks.spec import Pretrained
from classification.bundle import opened
from classification.errors import InputError
from classification.progress import SILENT, Progress
from classification.runtime import Runtime
from classification.store import Store
from classification.weights import CONFIGS, TENSORS, Weights, installed, remember, supplied_file


def install(source: Pretrained, runtime: Runtime) -> Weights:
    """The weights that `source` names, fetched once however many workers ask."""
    with _staging(runtime.store) as folder:
        weights = installed(source, runtime.store)
        if weights is None:
            revision = _fetch(source, None, folder, runtime)
            weights = Weights(source=source, revision=revision, checksum=_checksum(folder))
            _keep(folder, weights, runtime.store)
            remember(weights, runtime.store)
        return weights


def restore(weights: Weights, model_file: Path, runtime: Runtime) -> None:
    """Make sure of exactly these weights: from the model file if it has them, else their source."""
    if weights.present(runtime.store):
        return
    with _staging(runtime.store) as folder:
        with opened(model_file) as archive:
            for name in (TENSORS, *CONFIGS):
                if (entry := f"weights/{weights.checksum}/{name}") in archive.namelist():
                    with archive.open(entry) as packed, (folder / name).open("wb") as file:
                        shutil.copyfileobj(packed, file)
        if not (folder / TENSORS).exists():
            _fetch(weights.source, weights.revision or None, folder, runtime)
        if _checksum(folder) != weights.checksum:
            raise InputError(
                f"the weights found for {weights.source.model} are not those that the model was "
                "trained with; export it again with its weights included"
            )
        _keep(folder, weights, runtime.store)


@contextmanager
def _staging(store: Store) -> Iterator[Path]:
    parent = store.root / "pretrained"
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(parent / ".lock"):
        shutil.rmtree(folder := parent / ".incoming", ignore_errors=True)  # a killed download's
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _keep(folder: Path, weights: Weights, store: Store) -> None:
    if not weights.present(store):
        shutil.rmtree(weights.folder(store), ignore_errors=True)
        folder.rename(weights.folder(store))


def _fetch(source: Pretrained, revision: str | None, folder: Path, runtime: Runtime) -> str:
    """Fill the folder, and return the hub's commit if the hub was used."""
    if source.file and source.model.startswith("timm/"):
        (folder / CONFIGS[0]).write_text(json.dumps(_timm_config(source.model)), encoding="utf-8")
        revision = ""
    else:
        config = _from_hub(source.model, CONFIGS[0], revision, SILENT)
        revision = config.parent.name
        shutil.copyfile(config, folder / CONFIGS[0])
        if "architecture" not in json.loads(config.read_bytes()):  # timm's holds the preprocessing
            shutil.copyfile(
                _from_hub(source.model, CONFIGS[1], revision, SILENT), folder / CONFIGS[1]
            )
    if source.file:
        path = supplied_file(source, runtime.store)
    else:
        runtime.progress.log(f"Fetching {source.model}")
        path = _from_hub(source.model, TENSORS, revision, runtime.progress)
    # The text half of an image-text model is most of its size, and of no use here.
    tensors = {
        name: tensor.contiguous().clone()
        for name, tensor in _read_tensors(path).items()
        if not name.startswith("text_model.")
    }
    save_file(tensors, folder / TENSORS)
    shutil.copymode(folder / CONFIGS[0], folder / TENSORS)  # safetensors leaves it private
    return revision


def _timm_config(model: str) -> dict[str, Any]:
    from timm.models import get_pretrained_cfg, is_model

    name = model.removeprefix("timm/")
    architecture = name.partition(".")[0]
    if not is_model(architecture):
        raise InputError(f"timm has no architecture called {architecture!r}")
    try:
        settings = get_pretrained_cfg(name)
    except RuntimeError as error:
        raise InputError(f"timm has no model called {name!r}") from error
    return {"architecture": architecture, "pretrained_cfg": settings.to_dict(remove_source=True)}


def _from_hub(model: str, name: str, revision: str | None, progress: Progress) -> Path:
    cached = try_to_load_from_cache(model, name, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    interruptions: list[Exception] = []

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(
                total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO()
            )

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            try:
                progress.update(min(1.0, self.n / self.total) if self.total else 0.0)
            except Exception as interruption:
                interruptions.append(interruption)
                raise

    try:
        return Path(hf_hub_download(model, name, revision=revision, tqdm_class=Bar))
    except RepositoryNotFoundError as error:
        raise InputError(f"huggingface.co offers no model {model!r}; check the name") from error
    except RemoteEntryNotFoundError as error:
        raise InputError(
            f"{model} has no {name}, so it is not a vision model that Sightbench can read"
        ) from error
    except Exception as error:  # the hub's client raises its HTTP library's errors as they come
        if interruptions:
            raise interruptions[0] from None
        raise InputError(
            f"{model} could not be downloaded; connect to huggingface.co and try again, or copy "
            f"the pretrained folder from an installation that has it ({type(error).__name__})"
        ) from error


def _read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        saved = torch.load(path, map_location="cpu", weights_only=True)
        state = saved.get("state_dict", saved)
        return {name.removeprefix("module."): tensor.detach() for name, tensor in state.items()}
    except (
        SafetensorError,
        pickle.UnpicklingError,
        RuntimeError,
        AttributeError,
        EOFError,
    ) as error:
        raise InputError(
            f"{path.name} holds neither safetensors nor a plain state dict; "
            "save the network's `state_dict()` alone"
        ) from error


def _checksum(folder: Path) -> str:
    """Of the values, not the file, so that it outlasts changes in how safetensors lays them out."""
    digest = hashlib.sha256()
    for name in CONFIGS:
        if (folder / name).exists():
            digest.update((folder / name).read_bytes())
    try:
        with safe_open(folder / TENSORS, "pt") as file:
            for name in sorted(file.keys()):
                tensor = file.get_tensor(name)
                digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
                digest.update(tensor.reshape(-1).view(torch.uint8).numpy())
    except SafetensorError as error:
        raise InputError("the weights in the model file are damaged") from error
    return digest.hexdigest()
