"""Unfolds a recipe as far as the store allows, noting the steps that are missing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from typing import Any

from classification.blocks import EncoderSpec
from classification.blocks.spec import Pretrained
from classification.data.sample import Sample
from classification.data.wording import counted
from classification.files import fingerprint
from classification.recipe import Branch, Recipe
from classification.steps import (
    FITTING_VERSION,
    Extract,
    Fetch,
    FitFront,
    FitModel,
    FitNetwork,
    Fitted,
    FitVocabulary,
    Step,
    Tap,
)
from classification.store import Shard, Store
from classification.training_set import TrainingSet
from classification.weights import Weights, installed, source_key

VOCABULARY_IMAGES = 1000


@dataclass(frozen=True)
class Trained:
    """A model in the store."""

    fitted: Fitted
    taps: dict[str, Tap]
    manifest: dict[str, Any]
    fit_seconds: float  # of all the fits that it rests on


class Planner:
    """Each question is answered from the store; None or False means that steps were noted."""

    def __init__(self, store: Store, *, leave_one_out: bool = False) -> None:
        self.store, self.leave_one_out = store, leave_one_out
        self.uses: set[str] = set()
        self._steps: dict[str, Step] = {}
        self._indexes: dict[str, dict[str, tuple[Shard, int]]] = {}
        self._missing: dict[str, tuple[Tap, dict[str, Sample]]] = {}
        self._awaiting_vocabulary: set[str] = set()
        self._seconds: dict[str, float] = {}

    def steps(self) -> list[Step]:
        """All that can run now."""
        return [*self._steps.values(), *self._shards()]

    def finished(self, step: Step) -> dict[str, Any] | None:
        """The manifest of the step's output."""
        self.uses.add(step.key)
        manifest = self.store.manifest(step.key)
        if manifest is None:
            self._steps[step.key] = step
        else:
            self._seconds[step.key] = manifest["seconds"]
        return manifest

    def weights(self, source: Pretrained) -> Weights | None:
        weights = installed(source, self.store)
        if weights is None:
            step = fetch_step(source, source_key(source, self.store), optional=False)
            self._steps[step.key] = step
        return weights

    def missing(self, tap: Tap, samples: Iterable[Sample]) -> dict[str, Sample]:
        """The samples that lack these features. Unlike `extracted`, it asks for nothing."""
        index = self._index(tap)
        return {sample.key: sample for sample in samples if sample.key not in index}

    def extracted(self, taps: Iterable[Tap], samples: Sequence[Sample]) -> bool:
        complete = True
        for tap in taps:
            if missing := self.missing(tap, samples):
                self._missing.setdefault(tap.key, (tap, {}))[1].update(missing)
                complete = False
        return complete

    def seconds_per_image(self, taps: Iterable[Tap], samples: Sequence[Sample]) -> float:
        """What these features cost for the samples that have them, counting a shared pass once."""
        passes: dict[str, float] = defaultdict(float)
        for tap in taps:
            index = self._index(tap)
            if costs := [index[s.key][0].seconds for s in samples if s.key in index]:
                passes[tap.pass_key] = max(passes[tap.pass_key], sum(costs) / len(costs))
        return sum(passes.values())

    def taps(self, recipe: Recipe, training: TrainingSet) -> dict[str, Tap]:
        """The inputs whose weights, network and vocabulary are all there."""
        taps = {name: self._tap(name, branch, training) for name, branch in recipe.inputs.items()}
        return {name: tap for name, tap in taps.items() if tap}

    def model(
        self, recipe: Recipe, training: TrainingSet, *, ahead: Sequence[Sample] = (), name: str = ""
    ) -> Trained | None:
        """The recipe, fitted. Features of the `ahead` samples are extracted meanwhile."""
        taps = self.taps(recipe, training)
        self.extracted(taps.values(), ahead)
        if not self.extracted(taps.values(), training.samples) or len(taps) < len(recipe.inputs):
            return None
        front = None
        if recipe.selection or recipe.features.vector_encoders:
            front = self._front(recipe, taps, training)
            if front is None:
                return None
        key = fingerprint(
            FITTING_VERSION,
            recipe.model_dump(mode="json"),
            [block.version for block in recipe.blocks],
            [tap.key for tap in taps.values()],
            front,
            training.key,
            training.names_key,  # a model names its most similar training images
            self.leave_one_out,
        )
        title = f"Train {name or 'the classifier'} on {counted(len(training.samples), 'image')}"
        manifest = self.finished(
            FitModel(key, title, recipe, taps, front, training, self.leave_one_out)
        )
        if manifest is None:
            return None
        fits = {key, front and front.key, *(f.key for tap in taps.values() for f in tap.fits)}
        seconds = sum(self._seconds[fit] for fit in fits if fit)
        return Trained(Fitted(key, manifest["checksum"]), taps, manifest, seconds)

    def _fitted(self, step: Step) -> Fitted | None:
        manifest = self.finished(step)
        return Fitted(step.key, manifest["checksum"]) if manifest else None

    def _tap(self, name: str, branch: Branch, training: TrainingSet) -> Tap | None:
        descriptor, tap = branch.descriptor, Tap(branch.descriptor)
        if descriptor.pretrained:
            weights = self.weights(descriptor.pretrained)
            if weights is None:
                return None
            tap = replace(tap, weights=weights)
        if descriptor.learnt:
            key = fingerprint("network", tap.pass_key, training.key)
            network = self._fitted(FitNetwork(key, f"Train the network for {name}", tap, training))
            if network is None:
                return None
            tap = Tap(descriptor, network=network)
        if branch.local_encoder is None:
            return tap
        vocabulary = self._vocabulary(name, branch.local_encoder, tap, training)
        if vocabulary is None:
            self._awaiting_vocabulary.add(tap.pass_key)
            return None
        return replace(tap, encoder=branch.local_encoder, vocabulary=vocabulary)

    def _vocabulary(
        self, name: str, encoder: EncoderSpec, tap: Tap, training: TrainingSet
    ) -> Fitted | None:
        samples = training.subset(VOCABULARY_IMAGES).samples
        if not self.extracted([tap], samples):
            return None
        images = [sample.key for sample in samples]
        key = fingerprint("vocabulary", encoder.identity(), tap.key, images, training.seed)
        title = f"Learn the vocabulary for {name}"
        return self._fitted(FitVocabulary(key, title, encoder, tap, images, training.seed))

    def _front(self, recipe: Recipe, taps: dict[str, Tap], training: TrainingSet) -> Fitted | None:
        config, selection = recipe.features, recipe.selection
        taps = {name: taps[name] for name in config.branches}
        key = fingerprint(
            FITTING_VERSION,
            config.model_dump(mode="json"),
            [
                block.identity()
                for block in (*config.vector_encoders, config.fusion, selection)
                if block
            ],
            [tap.key for tap in taps.values()],
            training.key,
            self.leave_one_out,
        )
        title = "Select features" if selection else "Fit the encoders"
        return self._fitted(
            FitFront(key, title, config, selection, taps, training, self.leave_one_out)
        )

    def _index(self, tap: Tap) -> dict[str, tuple[Shard, int]]:
        if tap.key not in self._indexes:
            self.uses.add(tap.key)
            self._indexes[tap.key] = self.store.index(tap.key)
        return self._indexes[tap.key]

    def _shards(self) -> Iterable[Extract]:
        """Cut what is missing into shards. Finishing one leaves the others as they were."""
        lacking: dict[tuple[str, str], list[Tap]] = defaultdict(list)
        samples: dict[str, Sample] = {}
        for _, (tap, missing) in sorted(self._missing.items()):
            # Rather than run a descriptor twice, wait for all that will read it.
            is_sample = tap.descriptor.local and not tap.encoder
            if is_sample or tap.pass_key not in self._awaiting_vocabulary:
                samples |= missing
                for image in missing:
                    lacking[tap.company, image].append(tap)
        batches: dict[tuple[str, ...], tuple[list[Tap], list[str]]] = {}
        for (_, image), taps in sorted(lacking.items()):
            batches.setdefault(tuple(tap.key for tap in taps), (taps, []))[1].append(image)
        for tap_keys, (taps, images) in batches.items():
            size = min(tap.descriptor.shard_size for tap in taps)
            for shard in batched(images, size):
                title = f"{_describe(taps)}: {counted(len(shard), 'image')}"
                yield Extract(
                    fingerprint(tap_keys, shard), title, taps, [samples[i] for i in shard]
                )


def fetch_step(source: Pretrained, key: str, *, optional: bool) -> Fetch:
    return Fetch(key, f"Fetch {source.file or source.model}", source, optional)


def _describe(taps: Sequence[Tap]) -> str:
    names = {tap.weights.source.model if tap.weights else tap.descriptor.title for tap in taps}
    return ", ".join(sorted(names))
