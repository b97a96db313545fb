import numpy as np
import pytest
from PIL import Image, ImageDraw

from classification.data.decoding import decode, load
from classification.data.duplicates import FEW, find_twins
from classification.data.likeness import thumbnail
from classification.data.sources import read_source
from tests.pictures import PATTERNS, encoded, picture


def twins_of(images):
    thumbnails = np.stack([thumbnail(image) for image in images])
    return find_twins(thumbnails, np.zeros(len(images), int))


def scene(seed):
    coarse = np.random.default_rng(seed).normal(110, 40, (12, 12)).clip(0, 255).astype("uint8")
    return Image.fromarray(coarse).resize((128, 128), Image.Resampling.BICUBIC)


def shot(image, random):
    moved = image.rotate(0, translate=tuple(random.uniform(-3.8, 3.8, 2)), fillcolor=110)
    gain = 2 ** random.uniform(-1, 1)
    return moved.point(lambda value: min(255, value * gain))


@pytest.mark.parametrize(
    "copy",
    [
        lambda image: image.resize((50, 50)),
        lambda image: decode(encoded(image, "JPEG", quality=30)),
        lambda image: image.crop((5, 3, 125, 122)),
    ],
    ids=["resized", "re-saved", "cropped"],
)
def test_a_near_copy_is_found(copy):
    images = [scene(seed) for seed in range(30)]
    assert twins_of([*images, copy(images[7])]).sets.tolist() == [*range(30), 7]


def test_repeat_shots_join_their_source_and_no_other():
    random, sources = np.random.default_rng(0), [scene(seed) for seed in range(40)]
    sets = twins_of(sources + [shot(image, random) for _ in range(5) for image in sources]).sets
    assert sets[:40].tolist() == list(range(40))
    assert (sets[40:] == np.tile(np.arange(40), 5)).mean() >= 0.95


def test_plain_textures_skies_and_blanks_stand_alone():
    random, (y, x) = np.random.default_rng(0), np.indices((64, 64)) / 64
    skies = [
        150 + n + 30 * y - 20 * (x - 0.5) ** 2 + random.normal(0, 2, y.shape) for n in range(30)
    ]
    images = [Image.fromarray(sky.astype("uint8")) for sky in skies]
    images += [Image.new("L", (8, 8), grey) for grey in (0, 1, 128, 255)]
    images += [picture(pattern, seed) for pattern in PATTERNS for seed in range(20)]
    assert twins_of(images).sets.tolist() == list(range(len(images)))


def test_look_alikes_do_not_chain_into_one_group():
    images = [Image.new("L", (128, 128), 230) for _ in range(80)]
    for step, image in enumerate(images):
        ImageDraw.Draw(image).circle((24 + step, 64), 20, fill=40)
    found = twins_of(images)
    assert np.bincount(found.sets).max() <= FEW
    assert found.crowded.any()


def test_the_identical_pairs_of_scene15_are_found(real_data):
    report = read_source(real_data / "scene15").report
    assert (len(report.identical), len(report.conflicts)) == (18, 1)
    assert max(map(len, report.duplicates)) <= 3


def test_brodatz_tiles_form_no_large_group(real_data):
    sets = twins_of(list(load(read_source(real_data / "brodatz", tile=128).samples))).sets
    assert np.bincount(sets).max() <= 5
