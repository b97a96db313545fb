"""The one training loop."""

import math
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from classification.blocks.networks import Trained
from classification.devices import autocast
from classification.errors import InputError
from classification.files import written
from classification.networks.architectures import Net
from classification.networks.augmentation import DRAWS, augmented
from classification.networks.optimisers import new_optimiser, set_rates
from classification.networks.pictures import Pictures
from classification.progress import Progress

PIXELS_AT_ONCE = 32 * 227 * 227  # a larger batch adds up its gradient over several passes


class Examples(NamedTuple):
    pictures: Pictures
    targets: Tensor  # one for each picture
    train: Tensor  # row numbers
    valid: Tensor


@dataclass
class History:
    """Each finished epoch's measures, and the weights of the best."""

    epochs: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def add(self, measures: dict[str, float], net: Net) -> None:
        """With no validation images, the latest epoch is the best."""
        self.epochs.append(measures)
        lowest = min(epoch.get("validation_loss", 0) for epoch in self.epochs)
        if measures.get("validation_loss", 0) == lowest:
            self.best_epoch = len(self.epochs)
            self.best_weights = {
                name: value.to("cpu", copy=True) for name, value in net.state_dict().items()
            }


class Trainer:
    def __init__(
        self,
        net: Net,
        examples: Examples,
        spec: Trained,
        *,
        body_rate: float,
        seed: int,
        progress: Progress,
    ) -> None:
        self.net, self.examples, self.spec = net, examples, spec
        self.seed, self.progress = seed, progress
        self.device = next(net.parameters()).device
        self.optimiser = new_optimiser(net, spec, body_rate)
        self.history = History()
        self.at_once = max(1, PIXELS_AT_ONCE // spec.size**2)

    def run(self, checkpoint: Path) -> History:
        """Train, and leave the network with the weights of its best epoch."""
        self._resume(checkpoint)
        while not self._finished():
            measures = self._epoch(len(self.history.epochs) + 1)
            if not all(map(math.isfinite, measures.values())):
                raise InputError(
                    f"training diverged in epoch {measures['epoch']}; lower the learning rate"
                )
            self.history.add(measures, self.net)
            self._save(checkpoint)
            self.progress.epoch(measures)
        self.net.load_state_dict(self.history.best_weights)
        self.net.zero_grad()
        self.net.eval()
        return self.history

    def _finished(self) -> bool:
        done = len(self.history.epochs)
        return done >= self.spec.epochs or done - self.history.best_epoch >= self.spec.patience

    def _epoch(self, number: int) -> dict[str, float]:
        # Seeding each epoch afresh spares the checkpoint the state of any generator.
        with seeded(hash((self.seed, number)), self.device):
            loss, accuracy = self._learn(number)
            measures = {"epoch": number, "training_loss": loss, "training_accuracy": accuracy}
            if len(self.examples.valid):
                loss, accuracy = self._validate()
                measures |= {"validation_loss": loss, "validation_accuracy": accuracy}
        return measures

    def _learn(self, epoch: int) -> list[float]:
        self.net.train()
        rows = self.examples.train[torch.randperm(len(self.examples.train))]
        draws = torch.rand(len(self.examples.targets), DRAWS)
        batches = evenly(
            rows, len(rows) if self.spec.batch_size == "full" else self.spec.batch_size
        )
        totals = torch.zeros(2, device=self.device)
        for number, batch in enumerate(batches):
            done = (epoch - 1 + (number + 0.5) / len(batches)) / self.spec.epochs
            totals += self._passes(batch, draws)
            set_rates(self.optimiser, done)
            self.optimiser.step()
            self.progress.update(done)
        return (totals / len(rows)).tolist()

    @torch.no_grad()
    def _validate(self) -> list[float]:
        self.net.eval()
        return (self._passes(self.examples.valid) / len(self.examples.valid)).tolist()

    def _passes(self, rows: Tensor, draws: Tensor | None = None) -> Tensor:
        """The rows' total loss and right answers, in as many passes as the memory demands."""
        while True:
            self.optimiser.zero_grad()
            parts = evenly(rows, self.at_once)
            try:
                return torch.stack([self._pass(part, draws, len(rows)) for part in parts]).sum(0)
            except torch.OutOfMemoryError:
                if len(parts[0]) == 1:
                    raise
            self.at_once = len(parts[0]) // 2
            self.progress.log(f"Out of memory; going on with {self.at_once} images at a time")

    def _pass(self, rows: Tensor, draws: Tensor | None, batch_size: int) -> Tensor:
        """With `draws`, it augments the images and adds their share to the batch's gradient."""
        pixels = self.examples.pictures.read(rows, self.device)
        targets = self.examples.targets[rows].to(self.device)
        if draws is not None:
            pixels = augmented(pixels, draws[rows], self.spec)
        with autocast(self.device):
            scores = self.net(pixels).float()
        loss = functional.cross_entropy(
            scores, targets, reduction="sum", label_smoothing=self.spec.smoothing
        )
        if draws is not None:
            (loss / batch_size).backward()
        return torch.stack([loss.detach(), (scores.argmax(1) == targets).sum()])

    def _save(self, checkpoint: Path) -> None:
        state = {
            "net": self.net.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "history": vars(self.history),
            "at_once": self.at_once,
        }
        with written(checkpoint) as temporary, temporary.open("wb") as file:
            torch.save(state, file)

    def _resume(self, checkpoint: Path) -> None:
        try:
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
            return  # there is none, or it is damaged
        self.net.load_state_dict(state["net"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.history = History(**state["history"])
        self.at_once = state["at_once"]
        self.progress.log(f"Resuming after epoch {len(self.history.epochs)}")
        for measures in self.history.epochs:
            self.progress.epoch(measures)


def evenly(rows: Tensor, most: int) -> tuple[Tensor, ...]:
    """Parts of nearly one size, since a last batch of one or two images gives a wild update."""
    return rows.tensor_split(math.ceil(len(rows) / most))


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Make initial weights, dropout and convolutions repeatable, leaving the caller's seed be."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus), torch.backends.cudnn.flags(True, deterministic=True):
        torch.manual_seed(seed)
        yield
