"""A frozen backbone's features, and the whole way from a folder to a model."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import Tensor

from benchmarks.harness import Bench, Race, benchmark, mean_cosine_distance, on_all_cores
from classification import download
from classification.blocks.pretrained import Backbone
from classification.data.decoding import load
from classification.data.sample import Sample
from classification.data.sources import read_source
from classification.devices import fast_dtype
from classification.experiment import Experiment
from classification.extraction import Reader, batches, read
from classification.recipe_files import load_recipe

PHOTO = (4000, 3000)  # pixels
ACCURACY_GAP = 0.002


@benchmark
def backbone_fp32(bench: Bench) -> Race:
    return backbone_race(bench, torch.float32, target=3 if has_bf16(bench) else 1)


@benchmark
def backbone_bf16(bench: Bench) -> Race | None:
    return backbone_race(bench, torch.bfloat16, target=1.3) if has_bf16(bench) else None


@benchmark
def folder_to_model(bench: Bench) -> Race | None:
    if not applies(bench):
        return None
    return probe_race(bench, "Scene-15", scenes(bench))


@benchmark
def photos_to_model(bench: Bench) -> Race | None:
    if not applies(bench):
        return None
    folder = bench.scratch / "photos"
    chosen = divided(bench, "flowers17", "per-class:6,6")
    on_all_cores(save_as_photo, [(sample, folder / part) for part, sample in chosen])
    return probe_race(bench, f"{len(chosen)} photos of 12 megapixels", folder)


@benchmark
def time_to_accuracy(bench: Bench) -> Race | None:
    """Both only train on the clock. Ours must then score at least what the peer does."""
    from benchmarks import plain

    if not applies(bench):
        return None
    folder, model, mixed = scenes(bench), bench.scratch / "model", has_bf16(bench)

    def shortfall(_: object, network: torch.nn.Module) -> float:
        answers = json.loads(sightbench(bench, "predict", model, folder / "test"))
        ours = np.mean([each["label"] == Path(each["file"]).parent.name for each in answers])
        return accuracy_gap(float(ours), plain.accuracy(network, folder / "test", mixed=mixed))

    options = ("--recipe", "quick", "--split", "all", "--out", model)
    peer = f"ResNet-50, {plain.EPOCHS} epochs in {'bf16' if mixed else 'fp32'}"
    return Race(
        "training to fine-tuning's accuracy on Scene-15",
        ours=lambda: sightbench(bench, "train", folder / "train", *options),
        peers={peer: lambda: plain.fine_tune(folder / "train", mixed=mixed)},
        target=10,
        disagreement=shortfall,
        tolerance=0,
    )


def has_bf16(bench: Bench) -> bool:
    return fast_dtype(torch.device(bench.runtime.device)) == torch.bfloat16


def applies(bench: Bench) -> bool:
    """Whole runs need real labels and weights, and their peers are written for the CPU."""
    return bench.data is not None and bench.runtime.device == "cpu"


def backbone_race(bench: Bench, dtype: torch.dtype, *, target: float) -> Race:
    """From files to vectors. Both networks are loaded, and have the same weights."""
    import timm

    from benchmarks import plain

    device, spec = bench.runtime.device, Backbone()
    samples = saved_images(bench, 256 if device == "cpu" else 8192)
    network = timm.create_model(plain.DINO, pretrained=bench.data is not None, img_size=spec.size)
    descriptor = spec.build(bench.runtime)
    descriptor.weights = as_hub_folder(network, bench.scratch / "weights")
    readers = [Reader(descriptor, spec)]
    network.eval().to(device, dtype)

    def ours() -> Tensor:
        images = batches(load(samples, side=spec.side), readers)
        return torch.cat([read(readers, batch)[0] for batch in images]).cpu()

    peer = f"timm and a DataLoader, {'bf16' if dtype == torch.bfloat16 else 'fp32'}"
    return Race(
        f"DINOv2-small features of {len(samples):,} files",
        ours,
        peers={peer: lambda: plain.features(network, bench.scratch / "images", device)[0]},
        target=target,
        disagreement=mean_cosine_distance,
        gpu_rival="peers",
        gpu_target=2,
    )


def saved_images(bench: Bench, count: int) -> list[Sample]:
    (folder := bench.scratch / "images" / "any").mkdir(parents=True)
    images, _ = bench.images("flowers17", count)
    paths = [folder / f"{number:05}.jpg" for number in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        image.save(path, quality=90)
    return [Sample(path.name, str(path), path.stem) for path in paths]


def as_hub_folder(network: Any, folder: Path) -> Path:
    settings = network.pretrained_cfg
    config = {"architecture": settings["architecture"], "pretrained_cfg": settings}
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    save_file(network.state_dict(), folder / "model.safetensors")
    return folder


def probe_race(bench: Bench, title: str, folder: Path) -> Race:
    """Two commands, each from its start to its test accuracy."""
    from benchmarks import plain

    def ours() -> float:
        return json.loads(sightbench(bench, "train", folder, "--recipe", "quick"))["accuracy"]

    def script() -> float:
        return float(subprocess.check_output([sys.executable, "-P", plain.__file__, folder]))

    peers: dict[str, Callable[[], float]] = {"a timm and scikit-learn script": script}
    return Race(f"folder to tested model, {title}", ours, peers, 2.5, accuracy_gap, ACCURACY_GAP)


def accuracy_gap(ours: float, theirs: float) -> float:
    print(f"accuracy: ours {ours:.2%}, the peer's {theirs:.2%}", file=sys.stderr)
    return theirs - ours


def sightbench(bench: Bench, *arguments: str | Path) -> bytes:
    """The command's JSON, with the weights at hand and nothing in the cache."""
    with TemporaryDirectory() as home:
        Path(home, "pretrained").symlink_to(bench.scratch / "pretrained")
        return subprocess.check_output(
            [sys.executable, "-m", "webapp.cli", *arguments, "--json"],
            env=os.environ | {"SIGHTBENCH_HOME": home},
            stderr=subprocess.DEVNULL,
        )


def divided(bench: Bench, dataset: str, split: str) -> Sequence[tuple[str, Sample]]:
    """The samples of one split, each after "train" or "test". It also fetches the weights."""
    assert bench.data
    download.install(Backbone().pretrained, bench.runtime)
    samples = read_source(bench.data / dataset).samples
    [parts] = Experiment(samples, load_recipe("quick"), split).division.rounds
    return [(name, samples[row]) for name, rows in parts._asdict().items() for row in rows]


def scenes(bench: Bench) -> Path:
    folder = bench.scratch / "scenes"
    for part, sample in divided(bench, "scene15", "per-class:100,40"):
        (link := folder / part / sample.name).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(sample.path)
    return folder


def save_as_photo(job: tuple[Sample, Path]) -> None:
    """Enlarged, with the sensor noise that gives a camera's file its size."""
    sample, folder = job
    grain = np.random.default_rng(0).integers(12, size=(*PHOTO[::-1], 1), dtype=np.uint8)
    pixels = np.asarray(Image.open(sample.path).convert("RGB").resize(PHOTO)).clip(max=243)
    (path := folder / sample.name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels + grain).save(path, "JPEG", quality=92)
