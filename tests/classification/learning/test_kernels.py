import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from classification import working_set
from classification.learning import kernels

ORACLES = {
    kernels.squared_distances: lambda a, b: cdist(a, b, "sqeuclidean"),
    kernels.chi2_distances: lambda a, b: -additive_chi2_kernel(a, b) / 2,
    kernels.intersections: lambda a, b: np.minimum(a[:, None], b).sum(2),
}


def histograms(count, seed):
    """Half of the bins are empty, and so is the first histogram."""
    values = torch.randn(count, 30, generator=torch.Generator().manual_seed(seed)).relu()
    values[:1] = -0.0
    return values


@pytest.mark.parametrize("compare", ORACLES)
@pytest.mark.parametrize("terms", [1, 700, 2**18])
@pytest.mark.parametrize("rows", [1, 23, None])
def test_agrees_with_the_definition_whatever_the_block_size(compare, terms, rows, monkeypatch):
    monkeypatch.setattr(working_set, "VALUES_PER_CORE", terms)
    b = histograms(17, seed=0)
    a = b if rows is None else histograms(rows, seed=1)
    expected = ORACLES[compare](a.double().numpy(), b.double().numpy())
    np.testing.assert_allclose(compare(a, b), expected, atol=1e-4)


@pytest.mark.parametrize("compare", ORACLES)
def test_no_rows_give_an_empty_matrix(compare):
    assert compare(histograms(0, seed=0), histograms(5, seed=1)).shape == (0, 5)


@pytest.mark.parametrize("distances", [kernels.squared_distances, kernels.chi2_distances])
def test_distances_are_zero_to_oneself_and_never_negative(distances):
    rows = histograms(40, seed=0)
    assert not distances(rows, rows).diagonal().any()
    assert distances(rows, rows.clone()).min() >= 0


def test_squared_distances_keep_their_digits_far_from_the_origin():
    rows = histograms(20, seed=0) + 1000
    expected = cdist(rows, rows, "sqeuclidean")
    np.testing.assert_allclose(kernels.squared_distances(rows, rows), expected, atol=1e-3)
