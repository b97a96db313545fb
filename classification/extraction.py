"""Runs descriptors and their encoders over decoded images, for training and prediction alike."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import torch
from PIL.Image import Image
from PIL.Image import new as new_image
from torch import Tensor

from classification.base import Descriptor, LocalEncoder, Points
from classification.blocks import DescriptorSpec
from classification.runtime import Runtime
from classification.weights import Weights

ABSENT = -1.0  # the position of a row that pads a sample of points


@dataclass
class Reader:
    """How one array for each image is read from a descriptor, which readers may share."""

    descriptor: Descriptor
    spec: DescriptorSpec  # the descriptor's, but for its `output`
    encoder: LocalEncoder | None = None
    columns: list[int] | None = None  # if set, only these are computed
    seconds: float = 0.0  # spent so far, a shared pass counted in full


def ready_descriptor(
    spec: DescriptorSpec, weights: Weights | None, state: dict[str, Tensor], runtime: Runtime
) -> Descriptor:
    descriptor: Descriptor = spec.build(runtime)
    if weights:
        descriptor.weights = weights.folder(runtime.store)
        descriptor.transform([new_image("RGB", (64, 64))])  # loads it now, not on an image's clock
    return descriptor.load_state(state)


def read(readers: Sequence[Reader], images: Sequence[Image]) -> list[Tensor]:
    """Each reader's array for the images. A shared descriptor runs once."""
    passes: dict[Descriptor, list[Reader]] = defaultdict(list)
    for reader in readers:
        passes[reader.descriptor].append(reader)
    arrays: dict[int, Tensor] = {}
    for descriptor, sharing in passes.items():
        arrays.update(zip(map(id, sharing), _run_pass(descriptor, sharing, images), strict=True))
    return [arrays[id(reader)] for reader in readers]


def batches(images: Iterable[Image], readers: Sequence[Reader]) -> Iterator[Sequence[Image]]:
    return batched(images, max(reader.descriptor.batch_size for reader in readers))


def _run_pass(
    descriptor: Descriptor, readers: list[Reader], images: Sequence[Image]
) -> list[Tensor]:
    parts, done = [], 0
    while done < len(images):
        batch = images[done : done + descriptor.batch_size]
        try:
            parts.append(_run_batch(descriptor, readers, batch))
            done += len(batch)
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise
            descriptor.batch_size = len(batch) // 2
    return [torch.cat(arrays) for arrays in zip(*parts, strict=True)]


def _run_batch(
    descriptor: Descriptor, readers: list[Reader], images: Sequence[Image]
) -> list[Tensor]:
    started = time.perf_counter()
    with torch.no_grad():
        if len(readers) == 1 and readers[0].columns and not readers[0].encoder:
            arrays = [descriptor.transform_columns(images, readers[0].columns)]
        else:
            outputs = descriptor.transform_outputs(images, [reader.spec for reader in readers])
            arrays = [_finish(*pair) for pair in zip(readers, outputs, strict=True)]
    for reader in readers:
        reader.seconds += time.perf_counter() - started
    return arrays


def _finish(reader: Reader, output: Tensor | Points) -> Tensor:
    if isinstance(output, Points):
        if reader.encoder is None:
            return sample_points(output, reader.spec.sample_size)
        output = reader.encoder.transform(output)
    return output[:, reader.columns] if reader.columns else output


def sample_points(points: Points, size: int) -> Tensor:
    """(images, size, 2 + dimensions): positions and values, chosen the same in any batch."""
    rows = torch.cat([points.positions, points.values], dim=1)
    samples = rows.new_full((points.n_images, size, rows.shape[1]), ABSENT)
    counts = torch.bincount(points.owners, minlength=points.n_images).tolist()
    for sample, own in zip(samples, rows.split(counts), strict=True):
        # Seeded by the image's own values, so that images do not all give the same positions.
        seed = int(own[:: max(1, len(own) // 8)].abs().double().sum() * 8) % 2**31
        chosen = torch.randperm(len(own), generator=torch.Generator().manual_seed(seed))[:size]
        sample[: len(chosen)] = own[chosen.to(own.device)]
    return samples


def unpack_points(samples: Tensor) -> Points:
    """The inverse of `sample_points`."""
    present = samples[..., 0] != ABSENT
    rows = samples[present]
    return Points(rows[:, 2:].contiguous(), rows[:, :2], present.nonzero()[:, 0], len(samples))
