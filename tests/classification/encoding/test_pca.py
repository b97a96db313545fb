import numpy as np
import pytest
import torch
from pydantic import ValidationError
from sklearn.decomposition import PCA

from classification.blocks.encoders import CellPca
from classification.blocks.local import V1
from classification.recipe import Branch

HISTOGRAMS = torch.rand(60, 512, generator=torch.Generator().manual_seed(0))


def test_each_cell_is_reduced_as_scikit_learn_would(runtime):
    encoder = CellPca(components=5).build(runtime).fit(HISTOGRAMS[:50], None, [])
    expected = [
        PCA(5, svd_solver="full").fit(cell[:50]).transform(cell[50:])
        for cell in np.hsplit(HISTOGRAMS.double().sqrt().numpy(), 2)
    ]
    np.testing.assert_allclose(encoder.transform(HISTOGRAMS[50:]), np.hstack(expected), atol=1e-4)


def test_components_that_few_images_cannot_define_are_zero(runtime):
    encoder = CellPca(components=5).build(runtime).fit(HISTOGRAMS[:3], None, [])
    used = encoder.transform(HISTOGRAMS[3:]).any(0)
    assert used.tolist() == [True, True, False, False, False] * 2


def test_it_follows_only_the_census():
    with pytest.raises(ValidationError, match="needs the cell histograms of census"):
        Branch(descriptor=V1(), encoder=CellPca())
