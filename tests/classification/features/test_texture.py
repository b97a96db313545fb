import numpy as np
import pytest
import torch
from PIL import Image

from classification.blocks import DescriptorSpec
from classification.blocks.descriptors import Glcm, TextureSpec
from tests.pictures import picture

SPECS = [spec() for spec in DescriptorSpec.registry.values() if issubclass(spec, TextureSpec)]
every_descriptor = pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.kind)


@every_descriptor
def test_degenerate_images_give_finite_named_features(runtime, spec):
    stripes = np.tile(np.uint8([0, 255]), (32, 16))
    images = [
        Image.new("L", (40, 40)),
        Image.new("RGB", (1, 1), "white"),
        Image.fromarray(stripes),
        picture("spots", 0, (8, 8)),
        picture("down", 0, (3000, 2), colour=True),
    ]
    descriptor = spec.build(runtime)
    features = descriptor.transform(images)
    assert features.shape == (len(images), len(descriptor.names(spec)))
    assert features.isfinite().all()
    assert spec.signed or features.min() >= 0


@every_descriptor
def test_an_image_gives_the_same_features_in_any_batch(runtime, spec):
    images = [picture("spots", seed, (40 + seed % 2, 48), colour=seed > 2) for seed in range(5)]
    descriptor = spec.build(runtime)
    alone = torch.cat([descriptor.transform([image]) for image in images])
    torch.testing.assert_close(descriptor.transform(images), alone, rtol=1e-4, atol=1e-4)


@every_descriptor
def test_chosen_columns_equal_those_of_the_whole_vector(runtime, spec):
    images, descriptor = [picture("spots", 0, colour=True)], spec.build(runtime)
    whole = descriptor.transform(images)
    for columns in ([], [0], [whole.shape[1] - 1, 3, 4], list(range(1, whole.shape[1], 5))):
        torch.testing.assert_close(descriptor.transform_columns(images, columns), whole[:, columns])


@pytest.mark.parametrize(
    ("size", "measured"),
    [((8000, 6000), (591, 443)), ((4000, 40), (4000, 40)), ((10**6, 1), (16384, 16))],
)
def test_the_working_size_bounds_the_area(runtime, monkeypatch, size, measured):
    descriptor = Glcm().build(runtime)
    monkeypatch.setattr(
        descriptor, "measure", lambda pixels, _: torch.tensor([pixels.shape[:0:-1]])
    )
    assert tuple(descriptor.transform([Image.new("L", size)])[0]) == measured


def test_equalising_makes_brightness_and_contrast_irrelevant(runtime):
    dim = picture("spots", 0).point(lambda grey: grey // 2)
    features = Glcm().build(runtime).transform([dim, dim.point(lambda grey: 2 * grey + 1)])
    torch.testing.assert_close(features[0], features[1])
