import numpy as np
import pytest
import torch
from PIL import Image

from classification.blocks.descriptors import LocalPatterns
from tests.pictures import picture

RING = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]


def is_uniform(code):
    ring = f"{code:08b}"
    return sum(a != b for a, b in zip(ring, ring[1:] + ring[0], strict=True)) <= 2


@pytest.mark.parametrize("threshold", [0, 0.5])
def test_histograms_equal_a_count_pixel_by_pixel(runtime, threshold):
    image = picture("spots", 0, (20, 17))
    grey = np.pad(np.asarray(image, float), 1, "reflect")
    around = np.array(
        [
            [grey[y + down, x + right] - grey[y, x] for down, right in RING]
            for y in range(1, 18)
            for x in range(1, 21)
        ]
    )
    least, expected = threshold * abs(around).mean(), []
    for bits in (around > least, around < -least):
        codes = bits @ 2 ** np.arange(8)
        shares = [np.mean(codes == code) for code in range(256) if is_uniform(code)]
        expected += [*shares, 1 - sum(shares)]
    found = LocalPatterns(octaves=1, threshold=threshold).build(runtime).transform([image])[0]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_blank_image_has_only_the_flat_pattern_at_every_scale(runtime):
    features = LocalPatterns().build(runtime).transform([Image.new("L", (77, 51), 201)])
    assert torch.equal(features.view(-1, 59)[:, 0], torch.ones(8))
