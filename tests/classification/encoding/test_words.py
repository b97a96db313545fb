import pytest
import torch
from pydantic import ValidationError

from classification.base import Points
from classification.blocks.encoders import Words
from classification.encoding.grid import members, spans
from tests.points import blobs, scattered


def sided():
    """Two images, whose descriptors are near 10 on the right and near 0 on the left."""
    points = scattered(blobs(800, 3, 4)[0], n_images=2)
    points.values.add_(10 * (points.positions[:, 1:] >= 0.5))
    return points


def test_each_cell_learns_from_its_own_points(runtime):
    vocabularies = Words(words=4, levels=2).build(runtime).fit(sided()).vocabularies_
    assert (vocabularies.mean((1, 2)) / 10).round().tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("shared", [False, True])
def test_histograms_match_counting_by_hand(runtime, shared):
    points = sided()
    encoder = Words(words=5, levels=2, shared=shared).build(runtime).fit(points)
    assert len(encoder.vocabularies_) == (1 if shared else 4)
    counts = torch.zeros(2, 4, 5)
    for value, (y, x), image in zip(points.values, points.positions, points.owners, strict=True):
        cell = int(y * 2) * 2 + int(x * 2)
        vocabulary = encoder.vocabularies_[0 if shared else cell]
        counts[image, cell, (vocabulary - value).norm(dim=1).argmin()] += 1
    expected = counts / counts.sum(2, keepdim=True)
    torch.testing.assert_close(encoder.transform(points), expected.flatten(1))


def test_pyramid_levels_weigh_a_quarter_a_quarter_and_a_half(runtime):
    spec = Words(words=3, levels=(1, 2, 4), shared=True, weighting="pyramid")
    vector = spec.build(runtime).fit(sided()).transform(sided())[0]
    masses = [float(level.sum()) for level in vector.split([3, 12, 48])]
    assert masses == pytest.approx([0.25, 0.25, 0.5])


def test_overlapping_cells_share_the_points_between_them():
    assert spans(3, 0.5) == [(0, 0.5), (0.25, 0.75), (0.5, 1)]
    positions = torch.tensor([[0.1, 0.1], [0.1, 0.5], [0.5, 0.5]])
    cells = [rows.tolist() for rows in members(Words(levels=2, overlap=0.5), positions)]
    assert cells == [[0, 1, 2], [1, 2], [2], [2]]


def test_a_cell_that_was_empty_in_training_borrows_the_other_cells_points(runtime):
    values, _ = blobs(40, 3, 2)
    corner = scattered(values, positions=torch.zeros(40, 2))
    encoder = Words(words=2, levels=2).build(runtime).fit(corner)
    opposite = scattered(values, positions=torch.full((40, 2), 0.9))
    assert encoder.transform(opposite).tolist() == [[0, 0, 0, 0, 0, 0, 0.5, 0.5]]


def test_a_words_typical_points_belong_to_it_nearest_first(runtime):
    points = sided()
    encoder = Words(words=4, levels=2).build(runtime).fit(points)
    rows = encoder.typical_points(points)["Cell 2, word 3"]
    distances = torch.cdist(points.values[rows].double(), encoder.vocabularies_[1].double())
    assert (distances.argmin(1) == 2).all()
    assert (distances[:, 2].diff() >= 0).all()
    assert (points.positions[rows, 0] < 0.5).all()
    nothing = Points(points.values[:0], points.positions[:0], points.owners[:0], 1)
    assert encoder.typical_points(nothing) == {}


def test_a_vector_too_long_to_store_is_refused():
    with pytest.raises(ValidationError, match="use fewer words or levels"):
        Words(words=4096, levels=8)
