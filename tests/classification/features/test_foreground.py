import numpy as np
from PIL import Image, ImageDraw

from classification.features.foreground import foreground


def flower():
    photo = Image.new("RGB", (200, 150), (30, 120, 40))
    ImageDraw.Draw(photo).ellipse((60, 35, 140, 115), (220, 40, 160))
    noise = np.random.default_rng(0).integers(0, 30, (150, 200, 3), dtype=np.uint8)
    return Image.fromarray(np.asarray(photo) + noise)


def test_the_flower_stays_and_the_leaves_go():
    kept = np.asarray(foreground(flower()))

    assert np.array_equal(kept[55:95, 80:120], np.asarray(flower())[55:95, 80:120])
    assert not kept[:, :50].any()


def test_the_mask_is_the_same_every_time():
    noise = Image.fromarray(np.random.default_rng(1).integers(0, 255, (12, 12, 3), dtype=np.uint8))
    assert foreground(noise) == foreground(noise)


def test_an_image_with_nothing_in_it_is_left_whole():
    blank = Image.new("RGB", (8, 8), "white")
    assert foreground(blank) == blank
