import math

import numpy as np
import pytest
from PIL import Image

from classification.blocks.descriptors import Blemishes


def surface(*region, factor=1.0, exposure=1.0):
    """A grainy part of odd shape, with a dark margin and machining marks."""
    random = np.random.default_rng(0)
    grey = 140 + random.normal(0, 2, (90, 300)) + random.normal(0, 8, 300)
    grey[:4] = 40
    grey[region] *= factor
    return Image.fromarray((grey * exposure).clip(0, 255).astype("uint8"))


@pytest.fixture
def measure(runtime):
    descriptor = Blemishes().build(runtime)
    names = descriptor.names(descriptor.spec)
    return lambda image: dict(zip(names, descriptor.transform([image])[0].tolist(), strict=True))


@pytest.mark.parametrize(
    ("region", "factor", "raised", "unmoved"),
    [
        (np.s_[40:42, 100:102], 0.5, "dark spot 1 px peak", "bright spot 1 px peak"),
        (np.s_[40:42, 100:102], 1.6, "bright spot 1 px peak", "dark spot 1 px peak"),
        (np.s_[60:62, 299:], 0.5, "dark spot 1 px peak", "dark spot 1 px inner peak"),
        (np.s_[20:45, 150], 0.4, "dark line 1 px inner peak", "bright spot 1 px peak"),
        (np.s_[4:8, 200:210], 0.3, "corner 1 px peak", "corner 1 px inner peak"),
    ],
)
def test_a_few_pixels_show_even_at_the_edge(measure, region, factor, raised, unmoved):
    sound, flawed = measure(surface()), measure(surface(*region, factor=factor))
    assert flawed[raised] - sound[raised] > math.log(2)
    assert flawed[unmoved] == pytest.approx(sound[unmoved], abs=0.25)


def test_exposure_hardly_matters(measure):
    bright, dim = (measure(surface(40, 100, factor=0.3, exposure=e)) for e in (1.4, 0.8))
    assert dim == pytest.approx(bright, abs=0.25)
