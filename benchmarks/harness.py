"""What a benchmark declares, and how it is timed."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from joblib import Parallel, delayed
from PIL import Image

from classification.data.decoding import load
from classification.data.sources import read_source
from classification.runtime import Runtime

REPEATS = 5
PATIENCE = 10  # seconds after which a contestant is not run again
GENERATED_CLASSES = 100


@dataclass(frozen=True)
class Bench:
    """The inputs of a run. Without a data folder, images are generated."""

    data: Path | None
    runtime: Runtime

    def images(
        self, dataset: str, count: int, *, tile: int | None = None
    ) -> tuple[list[Image.Image], np.ndarray]:
        """Up to `count` decoded images, spread over the data set, and their class numbers."""
        if self.data is None:
            targets = np.arange(count) % GENERATED_CLASSES
            return [_generated(tile or 256, n, int(targets[n])) for n in range(count)], targets
        samples = read_source(self.data / dataset, tile=tile).samples
        samples = samples[:: max(1, len(samples) // count)][:count]
        _, targets = np.unique([sample.label for sample in samples], return_inverse=True)
        return list(load(samples)), targets

    @property
    def scratch(self) -> Path:
        """A folder that is removed after the race."""
        return self.runtime.store.root


def difference(ours: Any, theirs: Any) -> float:
    """The largest difference between two arrays, as a share of its column's largest value."""
    ours, theirs = (torch.as_tensor(array).cpu().double() for array in (ours, theirs))
    return float(((ours - theirs).abs() / theirs.abs().amax(0).clamp(min=1e-12)).max())


def mean_cosine_distance(ours: Any, theirs: Any) -> float:
    """Between rows, leaving out those that the peer gives as zeros."""
    ours, theirs = (torch.as_tensor(array).cpu() for array in (ours, theirs))
    described = theirs.any(1)
    return float(1 - torch.cosine_similarity(ours[described], theirs[described]).mean())


@dataclass(frozen=True)
class Race:
    """One piece of work, done by us and by each peer. The fastest peer sets the ratio."""

    work: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]  # these import their own libraries, which a GPU may lack
    target: float  # times the peer's speed
    disagreement: Callable[[Any, Any], float] = difference  # of our result from a peer's
    tolerance: float = 1e-3
    gpu_rival: Literal["cpu", "peers"] = "cpu"  # "cpu" is our own code on the same machine's CPU
    gpu_target: float = 10


Benchmark = Callable[[Bench], Race | None]  # None if it does not apply to this run
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(prepare: Benchmark) -> Benchmark:
    """Register a function, under its name, that prepares a race. Preparing is not timed."""
    BENCHMARKS[prepare.__name__.replace("_", "-")] = prepare
    return prepare


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The best of several runs in seconds, which leaves warming up out, and the result."""
    seconds: list[float] = []
    while len(seconds) < REPEATS and sum(seconds) < PATIENCE:
        start = time.perf_counter()
        result = work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def on_all_cores(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """For a peer that uses one core: `map` over as many warm processes as we have threads."""
    return Parallel(torch.get_num_threads())(delayed(function)(item) for item in items)


def _generated(side: int, seed: int, target: int) -> Image.Image:
    """Noise whose grain, across and down, depends on the class."""
    cells = [side // 12 + side * digit // 12 for digit in divmod(target, 10)]
    noise = np.random.default_rng(seed).integers(256, size=cells, dtype=np.uint8)
    return Image.fromarray(noise).resize((side, side), Image.Resampling.BICUBIC)
