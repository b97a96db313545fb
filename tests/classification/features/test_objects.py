import os

import pytest
import torch
from PIL import Image
from skimage import data

from classification.blocks.context import Objects
from classification.download import install
from classification.features.objects import box_probabilities
from tests.pictures import picture
from tests.tiny_networks import AWKWARD_IMAGES, write_detector


@pytest.fixture(scope="module")
def hub_folder(tmp_path_factory):
    return write_detector(tmp_path_factory.mktemp("detector"))


@pytest.fixture
def detector(runtime, hub_folder):
    descriptor = Objects(size=64).build(runtime)
    descriptor.weights = hub_folder
    return descriptor


def test_each_named_object_gets_a_confidence_and_a_count(detector):
    images = [picture("spots", 0, (40, 90)), *AWKWARD_IMAGES]
    confidences, counts = detector.transform_outputs(images, [Objects(), Objects(output="counts")])

    assert detector.names(detector.spec) == ["bed", "oven"]
    assert confidences.shape == (4, 2)
    assert ((confidences > 0) & (confidences < 1)).all()
    assert ((confidences < counts) & (counts <= 5 * confidences + 1e-5)).all()


def test_an_image_is_described_the_same_in_any_batch(detector):
    images = [picture("spots", 0, (40, 90)), picture("down", 0, (90, 40)), picture("down", 1)]
    alone = torch.cat([detector.transform([image]) for image in images])
    torch.testing.assert_close(detector.transform(images), alone, atol=0.01, rtol=0)


def test_both_kinds_of_detector_head_give_probabilities():
    assert box_probabilities(torch.zeros(4), 3).tolist() == [0.25] * 3
    assert box_probabilities(torch.zeros(3), 3).tolist() == [0.5] * 3


@pytest.mark.skipif(not os.environ.get("SIGHTBENCH_TEST_DATA"), reason="downloads a detector")
def test_detr_finds_the_cat_and_the_cup(runtime):
    spec = Objects()
    descriptor = spec.build(runtime)
    descriptor.weights = install(spec.pretrained, runtime).folder(runtime.store)
    found = descriptor.transform([Image.fromarray(data.chelsea()), Image.fromarray(data.coffee())])

    names = descriptor.names(spec)
    assert (found[:, [names.index("cat"), names.index("cup")]] > 0.8).tolist() == [
        [True, False],
        [False, True],
    ]
