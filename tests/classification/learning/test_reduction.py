import numpy as np
import pytest
import torch
from scipy.linalg import eigh
from sklearn.covariance import ledoit_wolf
from sklearn.decomposition import PCA

from classification.base import Labels
from classification.blocks.selection import Lda, Pca
from classification.learning import reduction


def problem(rows, width):
    """Four classes with correlated features, and a fifth that has no row."""
    random = np.random.default_rng(0)
    targets = np.arange(rows) % 4
    mixing = random.normal(size=(width, width)) * 0.8 ** np.arange(width)[:, None]
    features = random.normal(size=(rows, width)) @ mixing + random.normal(size=(4, width))[targets]
    labels = Labels(torch.tensor(targets), torch.arange(rows), "abcde")
    return torch.tensor(features + 5, dtype=torch.float32), labels


def assert_equal_but_for_signs(found, expected):
    signs = np.sign((found.numpy() * expected).sum(0))
    np.testing.assert_allclose(found.numpy() * signs, expected, atol=2e-3)


@pytest.mark.parametrize("shape", [(100, 12), (20, 60)])
@pytest.mark.parametrize("dimensions", [3, None])
def test_pca_agrees_with_scikit_learn(runtime, shape, dimensions):
    features, labels = problem(*shape)
    pca = Pca(dimensions=dimensions).build(runtime).fit(features, labels, [])
    oracle = PCA(dimensions or 0.99, svd_solver="full").fit(features.double())
    assert_equal_but_for_signs(pca.transform(features + 1), oracle.transform(features + 1))
    kept = pca.exhibits()[0].lines["Kept"]
    assert kept == pytest.approx(100 * oracle.explained_variance_ratio_.cumsum(), abs=0.01)


@pytest.mark.parametrize("shape", [(100, 12), (20, 60)])
def test_lda_solves_fishers_eigenproblem_with_ledoit_wolf_shrinkage(runtime, shape):
    features, labels = problem(*shape)
    rows, targets = (features - features.mean(0)).double().numpy(), labels.targets.numpy()
    means = np.stack([rows[targets == target].mean(0) for target in range(4)])
    within, _ = ledoit_wolf(rows - means[targets])
    axes = eigh(np.cov(means.T), within)[1][:, :-4:-1]
    lda = Lda().build(runtime).fit(features, labels, [])
    assert_equal_but_for_signs(lda.transform(features), rows @ axes)


@pytest.mark.parametrize("spec", [Pca(), Pca(dimensions=500), Lda(), Lda(shrinkage=0)])
@pytest.mark.parametrize("rows", [4, 8])
@pytest.mark.parametrize("scale", [0, 1])
def test_too_few_or_constant_rows_still_project_finitely(runtime, spec, rows, scale):
    features, labels = problem(rows, 30)
    projected = spec.build(runtime).fit(features * scale, labels, []).transform(features)
    assert projected.isfinite().all()
    assert 1 <= projected.shape[1] < rows


def test_a_sampled_basis_keeps_the_main_components(runtime, monkeypatch):
    monkeypatch.setattr(reduction, "LARGEST_BASIS", 50)
    features, labels = problem(100, 80)
    found = Pca(dimensions=3).build(runtime).fit(features, labels, []).transform(features)
    assert_equal_but_for_signs(found, PCA(3).fit_transform(features.double()))
