import numpy as np
import pytest
import torch
from sklearn.decomposition import LatentDirichletAllocation, non_negative_factorization

from classification.blocks.encoders import LatentTopics

NAMES = ["bed", "quilt", "lamp", "oven", "sink", "pan", "car", "sign", "road"]
RATES = (0.1 + 8 * torch.eye(3).repeat_interleave(3, dim=1)).repeat(20, 1)
COUNTS = torch.poisson(RATES, torch.Generator().manual_seed(0))
MIXED = COUNTS[:10] + COUNTS[10:20] / 2
each_method = pytest.mark.parametrize("method", ["lda", "plsa"])


def fitted(runtime, method, counts=COUNTS):
    return LatentTopics(method=method, topics=3).build(runtime).fit(counts, None, NAMES)


def test_lda_mixtures_agree_with_scikit_learns(runtime):
    scale = 100 / COUNTS.double().sum(1).mean()
    oracle = LatentDirichletAllocation(3, random_state=0).fit((scale * COUNTS.double()).numpy())
    expected = oracle.transform((scale * MIXED.double()).numpy())
    np.testing.assert_allclose(fitted(runtime, "lda").transform(MIXED), expected, atol=1e-3)


def test_small_counts_give_the_same_topics_as_large_ones(runtime):
    small = fitted(runtime, "lda", COUNTS / 64).transform(MIXED / 64)
    torch.testing.assert_close(small, fitted(runtime, "lda").transform(MIXED))


def test_plsa_mixtures_agree_with_scikit_learns(runtime):
    encoder = fitted(runtime, "plsa")
    topics = encoder.topics_.double().numpy()
    weights, _, _ = non_negative_factorization(
        MIXED.double().numpy(),
        H=topics,
        update_H=False,
        solver="mu",
        beta_loss="kullback-leibler",
        tol=1e-7,
    )
    masses = weights * topics.sum(1)
    expected = masses / masses.sum(1, keepdims=True)
    np.testing.assert_allclose(encoder.transform(MIXED), expected, atol=1e-3)


@each_method
def test_planted_topics_are_found_and_shown(runtime, method):
    (table,) = fitted(runtime, method).exhibits()
    found = {frozenset(objects.split(", ")[:3]) for _, objects in table.rows}
    assert found == {frozenset(NAMES[start : start + 3]) for start in (0, 3, 6)}


@each_method
def test_images_without_objects_give_finite_mixtures(runtime, method):
    nothing = torch.zeros(4, 9)
    assert fitted(runtime, method).transform(nothing).isfinite().all()
    assert fitted(runtime, method, nothing).transform(MIXED).isfinite().all()
