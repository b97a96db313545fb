"""What every encoder of local descriptors does with few, equal or no points."""

import pytest
import torch

from classification.base import Points
from classification.blocks.encoders import Fisher, SparseCodes, Words
from tests.points import blobs, scattered

SPECS = [Words(words=8), Fisher(gaussians=4), SparseCodes(atoms=8)]
pytestmark = pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.kind)
VALUES = blobs(120, 6, 5)[0]


@pytest.mark.parametrize(
    "sample",
    [VALUES[:0], VALUES[:1], VALUES[:3], torch.zeros(50, 6), torch.ones(50, 6)],
    ids=["none", "one", "three", "zeros", "equal"],
)
def test_a_poor_sample_still_gives_finite_vectors(runtime, spec, sample):
    encoder = spec.build(runtime).fit(scattered(sample))
    assert encoder.transform(scattered(VALUES, n_images=2)).isfinite().all()


def test_an_image_without_points_is_all_zeros_and_changes_no_other(runtime, spec):
    alone = scattered(VALUES)
    encoder = spec.build(runtime).fit(alone)
    vectors = encoder.transform(Points(alone.values, alone.positions, alone.owners + 1, 3))
    assert not vectors[[0, 2]].any()
    assert torch.equal(vectors[1], encoder.transform(alone)[0])
    assert not encoder.transform(scattered(VALUES[:0])).any()


def test_the_seed_decides_the_fit_and_the_state_restores_it(runtime, spec):
    points = scattered(VALUES, n_images=2)
    first, again, other = (spec.build(runtime, seed).fit(points) for seed in (1, 1, 2))
    restored = spec.build(runtime).load_state(again.state())
    assert torch.equal(first.transform(points), restored.transform(points))
    assert not torch.equal(first.transform(points), other.transform(points))
