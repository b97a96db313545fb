import numpy as np
import torch
from PIL import Image

from classification.blocks.local import Census
from classification.features.census import census_transform
from tests.pictures import picture


def test_the_papers_example_gives_202():
    window = torch.tensor([[[30, 50, 70], [60, 50, 20], [80, 30, 70]]], dtype=torch.uint8)
    assert census_transform(window).tolist() == [[[0b11001010]]] == [[[202]]]


def test_each_cell_counts_its_own_pixels(runtime):
    image = picture("spots", 0, (14, 10))
    grey = np.asarray(image)
    expected = np.zeros((2, 2, 256))
    for y, x in np.ndindex(8, 12):
        window = grey[y : y + 3, x : x + 3].ravel()
        bits = np.delete(window[4] >= window, 4)
        expected[y // 4, x // 6, np.packbits(bits)[0]] += 1 / 24
    found = Census(levels=2).build(runtime).transform([picture("down", 1, (14, 10)), image])
    np.testing.assert_allclose(found[1], expected.ravel(), atol=1e-6)


def test_levels_are_joined_from_coarse_to_fine(runtime):
    images = [picture("across", 0)]
    both, coarse, fine = (
        Census(levels=levels).build(runtime).transform(images) for levels in ((3, 1), 1, 3)
    )
    assert torch.equal(both, torch.cat([coarse, fine], dim=1))


def test_an_overlapping_cell_sees_past_the_middle(runtime):
    pixels = np.array(picture("spots", 0))
    pixels[:, :36] = 0
    flat_share = [
        Census(levels=2, overlap=overlap)
        .build(runtime)
        .transform([Image.fromarray(pixels)])[0, 255]
        for overlap in (0, 0.5)
    ]
    assert flat_share[0] == 1
    assert flat_share[1] < 0.9
