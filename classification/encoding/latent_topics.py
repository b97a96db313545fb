"""Topics learnt without labels: scikit-learn fits them, and images are folded in here."""

import warnings
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import torch
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.exceptions import ConvergenceWarning
from torch import Tensor
from torch.nn import functional

from classification.base import Labels, Transformer
from classification.blocks.encoders import LatentTopics
from classification.encoding.names import merge_names, merged_counts
from classification.report import Exhibit, Table

FOLD_IN_STEPS = 100
WORDS_SHOWN = 7


def shares(rows: Tensor) -> Tensor:
    return functional.normalize(rows, p=1, dim=1)


def dirichlet_weights(concentrations: Tensor) -> Tensor:
    """exp E[log θ] for each row's Dirichlet distribution."""
    return (concentrations.digamma() - concentrations.sum(1, keepdim=True).digamma()).exp()


def fold_in(
    counts: Tensor, topics: Tensor, weights: Callable[[Tensor], Tensor], prior: float
) -> Tensor:
    """Each row's mixture of fixed topics: share out each word's count among them, and repeat.

    With `shares` and no prior this is pLSA's EM; with `dirichlet_weights`, LDA's variational step.
    """
    # A rare word's weight underflows in single precision.
    counts, word_weights = counts.double(), weights(topics.double())
    mixtures = counts.new_ones(len(counts), len(topics))
    for _ in range(FOLD_IN_STEPS):
        topic_weights = weights(mixtures)
        expected = (topic_weights @ word_weights).add_(np.finfo(float).eps)
        mixtures = prior + topic_weights * ((counts / expected) @ word_weights.T)
    return shares(mixtures).float()


class TopicMixtures(Transformer[LatentTopics]):
    words_: Tensor  # the word that each input feature counts as
    scale_: Tensor  # words for each unit of input
    topics_: Tensor  # (topics, words): expected counts

    def fit(self, features: Tensor, labels: Labels, names: Sequence[str]) -> Self:
        numbers, self.titles = merge_names(names, self.spec.synonym_sets)
        self.words_ = torch.tensor(numbers, device=self.device)
        self.scale_ = self.spec.length / features.sum(1).mean().clamp(min=1e-6)
        counts = self._counts(features, len(self.titles)).double().cpu().numpy()
        unconverged = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with unconverged, np.errstate(invalid="ignore"):  # its scores are 0/0 without any count
            topics = self._estimator().fit(counts).components_
        self.topics_ = torch.tensor(topics, dtype=torch.float32, device=self.device)
        return self

    def _counts(self, features: Tensor, n_words: int) -> Tensor:
        return merged_counts(features, self.words_, n_words) * self.scale_

    def _estimator(self) -> LatentDirichletAllocation | NMF:
        count, seed = self.spec.topics, self.seed % 2**32
        if self.spec.method == "lda":
            return LatentDirichletAllocation(count, random_state=seed)
        return NMF(
            count, init="random", solver="mu", beta_loss="kullback-leibler", random_state=seed
        )

    def transform(self, features: Tensor) -> Tensor:
        counts = self._counts(features, self.topics_.shape[1])
        if self.spec.method == "lda":
            return fold_in(counts, self.topics_, dirichlet_weights, prior=1 / self.spec.topics)
        return fold_in(counts, self.topics_, shares, prior=0)

    def exhibits(self) -> list[Exhibit]:
        likeliest = self.topics_.argsort(dim=1, descending=True, stable=True)[:, :WORDS_SHOWN]
        rows: list[list[str | int | float]] = [
            [topic, ", ".join(self.titles[word] for word in words)]
            for topic, words in enumerate(likeliest.tolist(), start=1)
        ]
        return [Table(title="Latent topics", columns=["Topic", "Likeliest objects"], rows=rows)]
