import pytest
import torch
from PIL import Image

from classification.blocks.local import V1, DenseSift, Sift
from tests.pictures import picture

SPECS = [V1(stride=4, longest=128), DenseSift(longest=128), Sift(longest=128)]
each_descriptor = pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.kind)


@each_descriptor
@pytest.mark.parametrize("size", [(1, 1), (8, 8), (3000, 2), (2, 3000), (900, 700)])
def test_any_size_gives_a_bounded_number_of_finite_points_inside_the_image(runtime, spec, size):
    points = spec.build(runtime).transform([picture("spots", 0, size), Image.new("RGB", size)])
    assert len(points.values) == len(points.positions) == len(points.owners) <= 2 * 32 * 32
    assert points.values.isfinite().all()
    assert ((points.positions >= 0) & (points.positions < 1)).all()


@each_descriptor
def test_an_images_points_do_not_depend_on_its_batch(runtime, spec):
    image, descriptor = picture("spots", 0, colour=True), spec.build(runtime)
    together = descriptor.transform([picture("down", 1, (50, 70)), image, picture("across", 2)])
    alone, own = descriptor.transform([image]), together.owners == 1
    torch.testing.assert_close(together.values[own], alone.values)
    assert torch.equal(together.positions[own], alone.positions)


def test_denser_descriptors_take_smaller_batches(runtime):
    assert V1(stride=1).build(runtime).batch_size == 1
    assert V1(stride=4).build(runtime).batch_size > 8
