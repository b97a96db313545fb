"""Runs one step. The library and the workers both come through here."""

import gc
import time
from collections.abc import Sequence
from dataclasses import replace

import torch

from classification import download, fitting, saved
from classification.base import Descriptor
from classification.data.decoding import load
from classification.errors import InputError
from classification.evaluation.scoring import evaluate
from classification.extraction import Reader, batches, read, ready_descriptor
from classification.progress import SILENT
from classification.runtime import Runtime
from classification.steps import (
    Evaluate,
    Extract,
    Fetch,
    FitFront,
    FitModel,
    FitNetwork,
    FitVocabulary,
    Step,
    Tap,
)


def run_step(step: Step, runtime: Runtime) -> None:
    started = time.perf_counter()
    with torch.no_grad():
        output = _perform(step, runtime)
    if output:
        manifest, state = output
        saved.save(
            runtime.store, step.key, manifest | {"seconds": time.perf_counter() - started}, state
        )
        runtime.store.checkpoint(step.key).unlink(missing_ok=True)


def release_memory() -> None:
    """Let go of the network that is kept between shards, and of what the GPU has reserved."""
    _kept_descriptor.clear()
    gc.collect()
    torch.cuda.empty_cache()


def _perform(step: Step, runtime: Runtime) -> fitting.Output | None:
    match step:
        case Fetch():
            return _fetch(step, runtime)
        case Extract():
            _extract(step, runtime)
            return None
        case FitNetwork():
            _kept_descriptor.clear()
            return fitting.fit_network(step, runtime)
        case FitVocabulary():
            return fitting.fit_vocabulary(step, runtime)
        case FitFront():
            return fitting.fit_front(step, runtime)
        case FitModel():
            return fitting.fit_model(step, runtime)
        case Evaluate():
            return evaluate(step, runtime)


def _fetch(step: Fetch, runtime: Runtime) -> fitting.Output | None:
    try:
        download.install(step.source, runtime)
    except InputError as error:
        if not step.optional:
            raise
        runtime.progress.log(str(error))
        return {"failure": str(error)}, {}
    return None


def _extract(step: Extract, runtime: Runtime) -> None:
    readers = _readers(step.taps, replace(runtime, progress=SILENT))
    arrays: list[list[torch.Tensor]] = [[] for _ in readers]
    done, started = 0, time.perf_counter()
    for batch in batches(load(step.samples, side=step.taps[0].descriptor.side), readers):
        for parts, array in zip(arrays, read(readers, batch), strict=True):
            parts.append(array)
        done += len(batch)
        runtime.progress.update(done / len(step.samples))
    matrices = [torch.cat(parts).cpu() for parts in arrays]
    # Each pass bears its share of the decoding.
    passes = sum({id(reader.descriptor): reader.seconds for reader in readers}.values())
    share = (time.perf_counter() - started) / passes / len(step.samples)
    keys = [sample.key for sample in step.samples]
    for tap, reader, matrix in zip(step.taps, readers, matrices, strict=True):
        if not (finite := matrix.flatten(1).isfinite().all(1)).all():
            name = step.samples[int(finite.int().argmin())].name
            raise InputError(f"{tap.descriptor.kind} gave values that are not numbers for {name}")
        names = [] if tap.descriptor.local else reader.descriptor.names(tap.descriptor)
        runtime.store.add_features(
            tap.key, keys, matrix.numpy(), names=names, seconds=reader.seconds * share
        )


def _readers(taps: Sequence[Tap], runtime: Runtime) -> list[Reader]:
    passes = {tap.pass_key: tap for tap in taps}
    descriptors = {key: _descriptor(tap, runtime) for key, tap in passes.items()}
    readers = [Reader(descriptors[tap.pass_key], tap.descriptor) for tap in taps]
    for tap, reader in zip(taps, readers, strict=True):
        if tap.encoder and tap.vocabulary:
            _, state = saved.load(runtime.store, tap.vocabulary)
            reader.encoder = tap.encoder.build(runtime).load_state(state)
    return readers


_kept_descriptor: dict[tuple[str, str], Descriptor] = {}


def _descriptor(tap: Tap, runtime: Runtime) -> Descriptor:
    """The last one is kept, since the next shard will most likely want the same network."""
    key = (tap.pass_key, runtime.device)
    if key not in _kept_descriptor:
        _kept_descriptor.clear()
        state = saved.load(runtime.store, tap.network)[1] if tap.network else {}
        _kept_descriptor[key] = ready_descriptor(tap.descriptor, tap.weights, state, runtime)
    return _kept_descriptor[key]
