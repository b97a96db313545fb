"""A network that is trained first and then describes images like any descriptor."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Self

import torch
from PIL.Image import Image, Resampling
from torch import Tensor, nn

from classification.base import Network
from classification.blocks.networks import Trained
from classification.data.decoding import load
from classification.data.sample import Sample
from classification.devices import autocast
from classification.errors import InputError
from classification.features.pixels import squeezed
from classification.networks.architectures import MeanImageCentring, Net
from classification.networks.loop import Examples, History, Trainer, evenly, seeded
from classification.networks.pictures import Pictures
from classification.report import Curves, Exhibit
from classification.runtime import Runtime

DECODING_SHARE = 0.05  # of the progress bar
NET = "net."  # starts the names of the network's tensors in the state


class TrainedNetwork[S: Trained](Network[S]):
    """A subclass supplies the layers."""

    net: Net
    history: History

    def __init__(self, spec: S, runtime: Runtime, seed: int = 0) -> None:
        super().__init__(spec, runtime, seed)
        at_224_pixels = 8 if self.device.type == "cpu" else 128
        self.batch_size = max(1, round(at_224_pixels * (224 / spec.size) ** 2))

    def layers(self, *, fitting: bool) -> tuple[nn.Module, nn.Module]:
        """The centring of the input, and the body. Unless fitting, any weights will do."""
        raise NotImplementedError

    def added_width(self, body: nn.Module) -> int | None:
        """The width of a fully connected layer between the body and the head, if there is one."""
        return None

    def restrain(self, net: Net) -> float:
        """Freeze what must not change, and give the body's share of the learning rate."""
        return 1

    def prepared(self, image: Image) -> Image:
        """What the network sees: the whole image, as an RGB square."""
        return image.resize((self.spec.size, self.spec.size), Resampling.BICUBIC).convert("RGB")

    def fit(self, train: Sequence[Sample], valid: Sequence[Sample], *, checkpoint: Path) -> Self:
        samples = [*train, *valid]
        classes = {label: n for n, label in enumerate(sorted({s.label for s in samples}))}
        targets = torch.tensor([classes[sample.label] for sample in samples])
        self._build(len(classes), fitting=True)
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        with closing(Pictures(self.spec.size, checkpoint.parent)) as pictures:
            decoding = self.runtime.progress.part(0, DECODING_SHARE)
            for done, image in enumerate(load(samples, side=self.spec.side), start=1):
                pictures.add(self.prepared(image))
                decoding.update(done / len(samples))
            rows = torch.arange(len(samples))
            examples = Examples(pictures, targets, rows[: len(train)], rows[len(train) :])
            self.history = self._train(examples, checkpoint)
        return self

    def transform(self, images: Sequence[Image]) -> Tensor:
        size = (self.spec.size, self.spec.size)
        pixels = squeezed([self.prepared(image) for image in images], size, self.device)
        with torch.no_grad(), autocast(self.device):
            return self.net.features(pixels).float()

    def state(self) -> dict[str, Tensor]:
        tensors = self.net.state_dict(prefix=NET)
        return super().state() | {name: value.contiguous() for name, value in tensors.items()}

    def load_state(self, state: dict[str, Tensor]) -> Self:
        super().load_state(state)
        tensors = {n.removeprefix(NET): value for n, value in state.items() if n.startswith(NET)}
        self._build(len(tensors["head.bias"]), fitting=False)
        self.net.load_state_dict(tensors)
        return self

    def exhibits(self) -> list[Exhibit]:
        return [_curves(self.history, "loss"), _curves(self.history, "accuracy")]

    def _build(self, n_classes: int, *, fitting: bool) -> None:
        with seeded(self.seed, self.device):
            centring, body = self.layers(fitting=fitting)
            width = self._width_of(body)
            added = nn.Sequential()
            if added_width := self.added_width(body):
                added.extend([nn.Linear(width, added_width), nn.ReLU()])
            net = Net(centring, body, added, nn.Linear(added_width or width, n_classes))
        self.net = net.to(self.device).to(memory_format=torch.channels_last).eval()

    @torch.no_grad()
    def _width_of(self, body: nn.Module) -> int:
        size = self.spec.size
        try:
            return body.eval()(torch.zeros(1, 3, size, size)).shape[1]
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"this network cannot take {size} pixels; change size") from error

    def _train(self, examples: Examples, checkpoint: Path) -> History:
        if isinstance(self.net.centring, MeanImageCentring):
            for rows in evenly(examples.train, self.batch_size):
                total = examples.pictures.read(rows, self.device).sum(0)
                self.net.centring.mean += total / len(examples.train)
        progress = self.runtime.progress.part(DECODING_SHARE, 1)
        body_rate = self.restrain(self.net)
        trainer = Trainer(
            self.net, examples, self.spec, body_rate=body_rate, seed=self.seed, progress=progress
        )
        return trainer.run(checkpoint)


def _curves(history: History, measure: str) -> Curves:
    return Curves(
        title=f"Network {measure}",
        caption=f"The weights of epoch {history.best_epoch} were kept.",
        x_title="Epoch",
        y_title=measure.capitalize(),
        x=[epoch["epoch"] for epoch in history.epochs],
        lines={
            name.partition("_")[0]: [epoch[name] for epoch in history.epochs]
            for name in history.epochs[0]
            if name.endswith(measure)
        },
    )
