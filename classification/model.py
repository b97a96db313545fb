"""A trained model: images in, answers out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from classification import download, saved
from classification.base import Descriptor, under
from classification.bundle import DamagedBundleError
from classification.data.decoding import decode, shrink
from classification.data.parallel import map_ahead
from classification.data.sample import Box
from classification.data.tiles import tile_boxes
from classification.devices import choose_device
from classification.errors import InputError
from classification.extraction import Reader, read, ready_descriptor
from classification.files import fingerprint
from classification.learning.front import Features
from classification.learning.head import Head, Verdicts
from classification.model_file import ModelInfo, export
from classification.runtime import Runtime
from classification.store import Store

Picture = str | Path | bytes | Image.Image | np.ndarray
View = dict[int | None, Image.Image]  # one image or tile, decoded for each descriptor's `side`

MOST_TILES = 64  # of a larger image, an even spread of this many is looked at


class Similar(NamedTuple):
    """A training image."""

    key: str
    name: str
    label: str


@dataclass(frozen=True)
class Answer:
    label: str | None = None  # None if the image could not be read
    probability: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)  # the likeliest first
    unfamiliar: bool = False  # unlike every training image, so the label means little
    needs_review: bool = False  # unfamiliar, or less sure than the model's threshold
    similar: list[Similar] = field(default_factory=list)
    error: str = ""


def load(path: str | Path, *, device: str | None = None) -> "Model":
    """Open a model file, on the first GPU if there is one. No code in the file is ever run."""
    return Model(Path(path), Runtime(Store(), choose_device(device)))


class Model:
    def __init__(self, path: Path, runtime: Runtime) -> None:
        self.path, self.runtime = path, runtime
        self.info = ModelInfo.read(path)
        for weights in self.info.weights:
            download.restore(weights, path, runtime)
        state = saved.read_state(path)
        self.nbytes = sum(tensor.nbytes for tensor in state.values()) + sum(
            file.stat().st_size for w in self.info.weights for file in w.files(runtime.store)
        )
        try:
            self.head = Head(self.info.recipe, runtime).load_state(under("head", state))
            self.readers = self._readers(state)
            # Warms it up, and proves that the arrays fit the recipe.
            self.predict([Image.new("RGB", (64, 64))])
        except torch.OutOfMemoryError:
            raise
        except (AttributeError, IndexError, KeyError, RuntimeError, ValueError) as error:
            raise DamagedBundleError(path) from error

    @property
    def classes(self) -> list[str]:
        return self.info.classes

    def save(self, path: str | Path, *, with_weights: bool = False) -> None:
        """`with_weights` adds any pretrained networks, for a machine with no network."""
        export(self.path, Path(path), with_weights=with_weights, store=self.runtime.store)

    def predict(self, images: Picture | Iterable[Picture]) -> list[Answer]:
        """One answer for each path, file's bytes, Pillow image or array."""
        return list(self.answers([images] if isinstance(images, Picture) else images))

    def answers(self, images: Iterable[Picture]) -> Iterator[Answer]:
        """As `predict`, but each as soon as its batch is done."""
        decoded = map_ahead(self._views_or_error, images)
        size = max((reader.descriptor.batch_size for reader in self.readers.values()), default=1)
        for batch in batched(decoded, size):
            views = [view for item in batch if isinstance(item, list) for view in item]
            verdicts, start = self.head.judge(self.features(views)) if views else None, 0
            for item in batch:
                if isinstance(item, InputError):
                    yield Answer(error=str(item), needs_review=True)
                elif verdicts:
                    yield self._answer(Verdicts(*(v[start : start + len(item)] for v in verdicts)))
                    start += len(item)

    def views(self, image: Picture) -> list[View]:
        """The image as training would have seen it: whole, or cut into the same tiles."""
        source: Any = Path(image) if isinstance(image, str) else image
        source = Image.fromarray(source) if isinstance(source, np.ndarray) else source
        sides = {reader.spec.side for reader in self.readers.values()}
        if self.info.tile is None:
            return [{side: decode(source, side=side) for side in sides}]
        whole = decode(source)
        tiles = map(whole.crop, self.tiles(whole.size))
        return [{side: shrink(tile, side) for side in sides} for tile in tiles]

    def tiles(self, size: tuple[int, int]) -> list[Box]:
        """The parts of an image of this size that the model looks at."""
        boxes = (self.info.tile and tile_boxes(*size, self.info.tile)) or [(0, 0, *size)]
        spread = np.unique(np.linspace(0, len(boxes) - 1, MOST_TILES).round().astype(int))
        return [boxes[n] for n in spread]

    def features(self, views: Sequence[View]) -> dict[str, Features]:
        """Each input's features. Those that the selection left out are not computed, and stay 0."""
        values = {
            name: torch.zeros(len(views), width, device=self.runtime.device)
            for name, width in self.info.widths.items()
        }
        by_side: dict[int | None, dict[str, Reader]] = defaultdict(dict)
        for name, reader in self.readers.items():
            by_side[reader.spec.side][name] = reader
        for side, readers in by_side.items():
            arrays = read(list(readers.values()), [view[side] for view in views])
            for (name, reader), array in zip(readers.items(), arrays, strict=True):
                values[name][:, reader.columns or slice(None)] = array
        return {name: Features(array) for name, array in values.items()}

    def _views_or_error(self, image: Picture) -> list[View] | InputError:
        try:
            return self.views(image)
        except InputError as error:
            return error

    def _answer(self, tiles: Verdicts) -> Answer:
        probabilities = tiles.probabilities.mean(0)
        by_class = zip(self.classes, probabilities.tolist(), strict=True)
        ranked = dict(sorted(by_class, key=lambda pair: -pair[1]))
        label, best = next(iter(ranked.items()))
        unfamiliar = bool(tiles.unfamiliar.float().mean() > 0.5)
        surest = tiles.probabilities[:, self.classes.index(label)].argmax()
        known = self.info.references
        return Answer(
            label=label,
            probability=best,
            probabilities=ranked,
            unfamiliar=unfamiliar,
            needs_review=unfamiliar or best < (self.info.threshold or 0),
            similar=[
                Similar(known.keys[n], known.names[n], known.labels[n])
                for n in tiles.similar[surest].tolist()
            ],
        )

    def _readers(self, state: dict[str, Tensor]) -> dict[str, Reader]:
        used = self.head.front.used_columns(self.info.widths)
        weights = {item.source: item for item in self.info.weights}
        owners: dict[str, str] = {}  # a shared network is stored under its first branch's name
        descriptors: dict[str, Descriptor] = {}
        readers = {}
        for name, branch in self.info.recipe.inputs.items():
            spec = branch.descriptor
            owner = owners.setdefault(fingerprint(spec.pass_identity()), name)
            if used.get(name) == []:
                continue
            if owner not in descriptors:
                own = weights[spec.pretrained] if spec.pretrained and not spec.learnt else None
                network = under(f"network {owner}", state)
                descriptors[owner] = ready_descriptor(spec, own, network, self.runtime)
            readers[name] = Reader(descriptors[owner], spec, columns=used.get(name))
            if branch.local_encoder:
                encoder = branch.local_encoder.build(self.runtime)
                readers[name].encoder = encoder.load_state(under(f"vocabulary {name}", state))
        return readers
