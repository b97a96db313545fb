import numpy as np
import torch
from PIL import Image
from scipy.ndimage import correlate

from classification.blocks.descriptors import Layout, WaveletFrames
from classification.features.frames import correlations, responses
from tests.pictures import picture


def test_responses_are_first_and_second_derivatives_up_to_the_border():
    image = np.random.default_rng(0).normal(size=(9, 12))
    kernels = {0: [[-1, 0, 1]], 1: np.diag([-1, 0, 1]), 6: [[1], [-2], [1]]}
    found = responses(torch.tensor(image)[None])[0]
    for band, kernel in kernels.items():
        np.testing.assert_allclose(found[band], correlate(image, kernel, mode="mirror"), atol=1e-9)


def test_correlations_agree_with_numpy():
    bands = np.random.default_rng(0).normal(0, 100, (4, 50)).cumsum(0)
    expected = np.corrcoef(bands)[np.triu_indices(4, 1)]
    np.testing.assert_allclose(correlations(torch.tensor(bands)[None])[0], expected, atol=2e-3)


def test_a_shift_changes_the_statistics_far_less_than_another_texture(runtime):
    across, down = picture("across", 0, (129, 129)), picture("down", 0, (128, 128))
    crops = [across.crop((shift, shift, 128 + shift, 128 + shift)) for shift in (0, 1)]
    first, moved, other = WaveletFrames().build(runtime).transform([*crops, down])
    assert first.dist(moved) < 0.2 * first.dist(other)


def test_layout_tells_where_each_direction_prevails(runtime):
    halves = np.hstack([picture("across", 0, (32, 64)), picture("down", 0, (32, 64))])
    features = Layout(octaves=1, cells=2).build(runtime).transform([Image.fromarray(halves)])[0]
    sideways_slope, _, downward_slope, *_ = features[:32].view(8, 2, 2)
    assert (downward_slope > sideways_slope).tolist() == [[True, False], [True, False]]
