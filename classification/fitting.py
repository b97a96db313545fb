"""The steps that fit: networks, vocabularies, fronts and whole models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from classification import saved
from classification.base import Fold, Labels, LocalEncoder, Network, Points, under
from classification.blocks import SelectionSpec
from classification.evaluation.metrics import balanced_accuracy
from classification.extraction import unpack_points
from classification.learning.calibration import brier_score
from classification.learning.front import Features, Front
from classification.learning.head import Head, Load
from classification.model_file import (
    ModelInfo,
    References,
    ValidationScore,
    block_versions,
    image_marks,
)
from classification.recipe import FeatureConfig
from classification.report import Exhibit, Patches
from classification.runtime import Runtime
from classification.steps import FitFront, FitModel, FitNetwork, Fitted, FitVocabulary
from classification.training_set import TrainingSet

State = dict[str, Tensor]
Output = tuple[dict[str, Any], State]  # a manifest and arrays


def fit_network(step: FitNetwork, runtime: Runtime) -> Output:
    network: Network = step.tap.descriptor.build(runtime, step.training.seed)
    if step.tap.weights:
        network.weights = step.tap.weights.folder(runtime.store)
    train, valid = ([step.training.samples[row] for row in rows] for rows in step.training.reserved)
    with torch.enable_grad():
        network.fit(train, valid, checkpoint=runtime.store.checkpoint(step.key))
    return _showing(network.exhibits()), network.state()


def fit_vocabulary(step: FitVocabulary, runtime: Runtime) -> Output:
    points = unpack_points(saved.load_features({"": step.tap}, step.images, runtime)[""].values)
    runtime.progress.log(f"{len(points.values):,} descriptors from {len(step.images):,} images")
    encoder: LocalEncoder = step.encoder.build(runtime, step.seed).fit(points)
    return _showing(encoder.exhibits() + _patches(encoder, points, step.images)), encoder.state()


def fit_front(step: FitFront, runtime: Runtime) -> Output:
    branches = saved.load_features(step.taps, [s.key for s in step.training.samples], runtime)
    labels, folds = _labels(step, runtime)
    folds = folds if _refits(step.config, step.selection, step.leave_one_out) else []
    fronts = _fit_fronts(
        step.config, step.selection, branches, labels, folds, step.training, runtime
    )
    state = {f"{n}/{key}": v for n, front in enumerate(fronts) for key, v in front.state().items()}
    return _showing(fronts[0].exhibits()), state


def fit_model(step: FitModel, runtime: Runtime) -> Output:
    recipe, training = step.recipe, step.training
    load = partial(saved.load_features, step.taps, [s.key for s in training.samples], runtime)
    first = saved.load_features(step.taps, [training.samples[0].key], runtime)
    labels, folds = _labels(step, runtime)
    head = Head(recipe, runtime, training.seed)
    (head.front, *fold_fronts), exhibits = _fronts(step, load, labels, folds, runtime)
    probabilities = head.fit(load, labels, folds, fold_fronts)
    validated = labels[torch.cat([labels.targets[:0], *(fold.valid for fold in folds)])]
    upstream, upstream_exhibits = _upstream(step, runtime)
    remembered = [training.samples[row] for row in head.familiarity.rows_.tolist()]
    box = training.samples[0].tile
    info = ModelInfo(
        recipe=recipe,
        versions=block_versions(recipe),
        classes=training.classes,
        weights=list({tap.weights: 0 for tap in step.taps.values() if tap.weights}),
        tile=box[2] - box[0] if box else None,
        widths={name: features.values.shape[1] for name, features in first.items()},
        n_train=len(training.samples),
        n_features=head.n_features,
        validation=_score(probabilities, validated, runtime),
        references=References(
            keys=[sample.key for sample in remembered],
            names=[sample.name for sample in remembered],
            labels=[sample.label for sample in remembered],
        ),
        exhibits=[*upstream_exhibits, *exhibits, *head.exhibits()],
    )
    state = {f"head/{key}": value for key, value in head.state().items()} | upstream
    state |= {"validation/targets": validated.targets, "validation/probabilities": probabilities}
    seen = {key for s in training.samples for key in (s.key, s.digest)}  # a tile's whole image too
    state["training/images"] = torch.from_numpy(image_marks(sorted(seen)))
    return info.model_dump(mode="json"), state


def _showing(exhibits: Sequence[Exhibit]) -> dict[str, Any]:
    return {"exhibits": [exhibit.model_dump(mode="json") for exhibit in exhibits]}


def _patches(encoder: LocalEncoder, points: Points, images: Sequence[str]) -> list[Exhibit]:
    rows = {
        name: [(images[int(points.owners[row])], *points.positions[row].tolist()) for row in found]
        for name, found in encoder.typical_points(points).items()
    }
    caption = "The patches of training images that lie nearest to each."
    return [Patches(title="What the words look like", caption=caption, rows=rows)] if rows else []


def _labels(step: FitFront | FitModel, runtime: Runtime) -> tuple[Labels, list[Fold]]:
    def tensor(values: object) -> Tensor:
        return torch.as_tensor(values, dtype=torch.int64, device=runtime.device)

    training = step.training
    targets = tensor(training.targets)
    if step.leave_one_out:
        everything = tensor(range(len(targets)))
        return Labels(targets, everything, training.classes), [Fold(everything, everything)]
    trains_network = any(tap.network for tap in step.taps.values())
    folds = [Fold(tensor(a), tensor(b)) for a, b in training.folds(trains_network=trains_network)]
    reserved = folds[0] if trains_network else None
    return Labels(targets, tensor(training.groups), training.classes, reserved), folds


def _refits(config: FeatureConfig, selection: SelectionSpec | None, leave_one_out: bool) -> bool:
    """Whether the front reads labels, so that each inner fold needs one of its own."""
    blocks = (*config.vector_encoders, config.fusion, selection)
    return not leave_one_out and any(block and block.supervised for block in blocks)


def _fit_fronts(
    config: FeatureConfig,
    selection: SelectionSpec | None,
    branches: Mapping[str, Features],
    labels: Labels,
    folds: Sequence[Fold],
    training: TrainingSet,
    runtime: Runtime,
) -> list[Front]:
    """One on all rows, then one for each fold."""
    fronts = []
    parts = [None, *(fold.train for fold in folds)]
    for number, rows in enumerate(parts):
        progress = runtime.progress.part(number / len(parts), (number + 1) / len(parts))
        front = Front(config, selection, replace(runtime, progress=progress), training.seed)
        fronts.append(front.fit(branches, labels, rows))
        progress.update(1)
    return fronts


def _fronts(
    step: FitModel, load: Load, labels: Labels, folds: Sequence[Fold], runtime: Runtime
) -> tuple[list[Front], list[Any]]:
    config, selection = step.recipe.features, step.recipe.selection
    folds = folds if _refits(config, selection, step.leave_one_out) else []
    if step.front is None:
        quiet = replace(runtime, progress=runtime.progress.part(0, 0))
        fronts = _fit_fronts(config, selection, load(), labels, folds, step.training, quiet)
        return fronts, fronts[0].exhibits()
    manifest, state = saved.load(runtime.store, step.front)
    fronts = [
        Front(config, selection, runtime, step.training.seed).load_state(under(str(number), state))
        for number in range(1 + len(folds))
    ]
    return fronts, manifest["exhibits"]


def _upstream(step: FitModel, runtime: Runtime) -> tuple[State, list[Any]]:
    """The networks and vocabularies, so that the model is whole. A shared network is kept once."""
    parts: dict[str, Fitted] = {}
    for name, tap in step.taps.items():
        if tap.network and tap.network not in parts.values():
            parts[f"network {name}"] = tap.network
        if tap.vocabulary:
            parts[f"vocabulary {name}"] = tap.vocabulary
    state: State = {}
    exhibits = []
    for part, fitted in parts.items():
        manifest, arrays = saved.load(runtime.store, fitted)
        state |= {f"{part}/{key}": value for key, value in arrays.items()}
        suffix = f": {part.partition(' ')[2]}" if len(parts) > 1 else ""
        exhibits += [item | {"title": item["title"] + suffix} for item in manifest["exhibits"]]
    return state, exhibits


def _score(probabilities: Tensor, validated: Labels, runtime: Runtime) -> ValidationScore:
    if not len(probabilities):
        return ValidationScore(balanced_accuracy=None, brier=None)
    score = balanced_accuracy(
        validated.targets.cpu().numpy(), probabilities.argmax(1).cpu().numpy()
    )
    runtime.progress.log(
        f"Balanced accuracy on {len(probabilities):,} validation images: {score:.1%}"
    )
    return ValidationScore(balanced_accuracy=score, brier=brier_score(probabilities, validated))
