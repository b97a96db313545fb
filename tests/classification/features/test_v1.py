import numpy as np
import pytest
import torch
from PIL import Image
from pydantic import ValidationError
from scipy import ndimage

from classification.blocks.local import V1
from classification.features.v1 import filter_bank, oriented_filters
from tests.pictures import picture


def test_the_papers_bank_has_36_filters_of_zero_mean_and_unit_norm():
    bank = filter_bank(V1())
    assert len(bank) == V1().dimensions == 36
    assert bank.sum((1, 2)).abs().max() < 1e-6
    torch.testing.assert_close(bank.abs().sum((1, 2)), torch.ones(36))


@pytest.mark.parametrize(("index", "order"), [(0, 1), (6, 2)])
def test_upright_filters_are_scipys_gaussian_derivatives(index, order):
    impulse = np.zeros((21, 21))
    impulse[10, 10] = 1
    expected = ndimage.gaussian_filter(
        impulse, (2, 4), order=(order, 0), radius=10, mode="constant"
    )
    found = oriented_filters(2, 2, 6, radius=10)[index]
    np.testing.assert_allclose(found, expected / np.abs(expected).sum(), atol=1e-6)


def test_a_quarter_turn_of_orientation_transposes_a_filter():
    filters = oriented_filters(1, 2, 6, radius=5)
    torch.testing.assert_close(filters[9], filters[6].T)


def test_descriptors_match_a_direct_computation(runtime):
    image = picture("spots", 0, (40, 30))
    grey = np.asarray(image, float)
    grey = (grey - grey.mean()) / grey.std()
    filters = filter_bank(V1())
    responses = np.stack([ndimage.correlate(grey, f, mode="nearest") for f in filters], -1)
    length = np.linalg.norm(responses, axis=-1, keepdims=True)
    expected = responses * np.log1p(length / 0.03) / length
    found = V1().build(runtime).transform([image]).values
    np.testing.assert_allclose(found, expected.reshape(-1, 36), atol=0.01)  # bfloat16


def test_a_stride_keeps_the_descriptors_of_the_pixels_that_it_names(runtime):
    image = picture("down", 0, (41, 31))
    every = V1().build(runtime).transform([image]).values.view(31, 41, 36)
    some = V1(stride=4).build(runtime).transform([image])
    rows, columns = (some.positions * torch.tensor([31, 41])).long().T
    assert len(rows) == 8 * 11
    torch.testing.assert_close(some.values, every[rows, columns], atol=0.01, rtol=0)


def test_a_blank_image_gives_no_response(runtime):
    assert not V1().build(runtime).transform([Image.new("L", (20, 20), 77)]).values.any()


def test_parameters_that_would_fill_the_memory_are_refused():
    with pytest.raises(ValidationError, match="raise stride or lower longest"):
        V1(longest=2048, stride=1)
