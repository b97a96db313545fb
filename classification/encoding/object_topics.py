"""Xiong et al.'s LOD: each class is a topic, each object a word, and the telling ones are kept."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from classification.base import Labels, Transformer
from classification.blocks.encoders import ObjectTopics
from classification.encoding.names import merge_names, merged_counts
from classification.report import Exhibit, Table


def word_probabilities(counts: Tensor, smoothing: float) -> Tensor:
    """φ(s,w) = (n(s,w) + β) / (n(s) + Mβ), from n as (scenes, words)."""
    return functional.normalize(counts + smoothing, p=1, dim=1)


def scene_posteriors(phi: Tensor, priors: Tensor) -> Tensor:
    """P(s|w) ∝ φ(s,w)·P(s)."""
    return functional.normalize(phi * priors[:, None], p=1, dim=0)


def best_of_each_scene(scores: Tensor, eligible: Tensor, count: int) -> Tensor:
    """A mask of each row's `count` highest eligible scores; ties go to the first."""
    order = scores.masked_fill(~eligible, -1).argsort(dim=1, descending=True, stable=True)
    return eligible & torch.zeros_like(eligible).scatter_(1, order[:, :count], True)


def euclidean_projection(counts: Tensor) -> Tensor:
    """The square root of each row's shares, which turns Hellinger distance into Euclidean."""
    return functional.normalize(counts, p=1, dim=1).sqrt()


class DiscriminativeObjects(Transformer[ObjectTopics]):
    columns_: Tensor  # the input features that count towards a kept word
    slots_: Tensor  # which output each of them goes to

    def fit(self, features: Tensor, labels: Labels, names: Sequence[str]) -> Self:
        numbers, self.titles = merge_names(names, self.spec.synonym_sets)
        words = torch.tensor(numbers, device=self.device)
        present, scenes, sizes = labels.targets.unique(return_inverse=True, return_counts=True)
        self.scenes = [labels.classes[scene] for scene in present.tolist()]
        per_scene = functional.one_hot(scenes).T.float() @ features
        counts = merged_counts(per_scene, words, len(self.titles))
        self.phi = word_probabilities(counts, self.spec.smoothing)
        self.posteriors = scene_posteriors(self.phi, sizes / sizes.sum())
        self._choose(seen=counts > 0)
        kept = self.chosen.any(0)
        kept[0] |= ~kept.any()  # with no object in any image, there is still one feature
        self.columns_ = kept[words].nonzero()[:, 0]
        self.slots_ = (kept.cumsum(0) - 1)[words[self.columns_]]
        return self

    def _choose(self, seen: Tensor) -> None:
        spec = self.spec
        self.frequent_in = best_of_each_scene(self.phi, seen, spec.top).sum(0)
        self.common = self.frequent_in >= (spec.common_in or max(2, len(self.scenes) // 3))
        if not (seen & ~self.common).any():  # so few objects that pruning would leave none
            self.common = torch.zeros_like(self.common)
        self.chosen = best_of_each_scene(self.posteriors, seen & ~self.common, spec.words_per_topic)

    def transform(self, features: Tensor) -> Tensor:
        n_kept = int(self.slots_.max()) + 1
        return euclidean_projection(merged_counts(features[:, self.columns_], self.slots_, n_kept))

    def used_columns(self) -> list[int]:
        return self.columns_.tolist()

    def exhibits(self) -> list[Exhibit]:
        return [self._chosen_table(), self._pruned_table()]

    def _chosen_table(self) -> Table:
        posteriors, phi = self.posteriors.tolist(), self.phi.tolist()
        pairs = sorted(
            self.chosen.nonzero().tolist(), key=lambda p: (p[0], -posteriors[p[0]][p[1]])
        )
        return Table(
            title="Objects that tell each class",
            caption="Each class keeps the objects that point to it most surely.",
            columns=["Class", "Object", "P(class | object)", "Share of the class's objects"],
            rows=[
                [self.scenes[s], self.titles[w], round(posteriors[s][w], 4), round(phi[s][w], 4)]
                for s, w in pairs
            ],
        )

    def _pruned_table(self) -> Table:
        frequent_in = self.frequent_in.tolist()
        pruned = sorted(self.common.nonzero()[:, 0].tolist(), key=lambda word: -frequent_in[word])
        return Table(
            title="Objects pruned as common",
            caption=f"These are among the {self.spec.top} most frequent objects of many classes."
            if pruned
            else "No object was pruned.",
            columns=["Object", "Classes in which it is frequent"],
            rows=[[self.titles[word], frequent_in[word]] for word in pruned],
        )
