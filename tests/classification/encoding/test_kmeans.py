import pytest
import torch
from sklearn.cluster import KMeans

from classification.encoding.kmeans import kmeans, nearest
from tests.points import blobs


def cluster(points, count, subsets=None):
    subsets = subsets or [torch.arange(len(points))]
    return kmeans(points, subsets, count, torch.Generator().manual_seed(0))


@pytest.mark.parametrize("count", [0, 1, 7, 9000])
def test_nearest_agrees_with_brute_force(count):
    points, centres = blobs(count, 6, 70, spread=1)
    expected = torch.cdist(points.double(), centres.double()).argmin(1)
    assert torch.equal(nearest(points, centres), expected)


def test_inertia_is_within_a_hundredth_of_scikit_learns():
    points, _ = blobs(8000, 12, 5, spread=1)
    inertia = torch.cdist(points, cluster(points, 40)[0]).amin(1).square().sum()
    assert inertia < 1.01 * KMeans(40, random_state=0).fit(points.numpy()).inertia_


def test_each_subset_gets_the_centres_of_its_own_points():
    points, planted = blobs(600, 8, 6, spread=0.01)
    rows = torch.arange(600)
    found = cluster(points, 3, [rows[rows % 6 < 3], rows[rows % 6 >= 3][:200]])
    for centres, expected in zip(found, planted.split(3), strict=True):
        assert torch.cdist(expected, centres).amin(1).max() < 0.02


def test_with_fewer_points_than_centres_every_point_is_a_centre():
    points, _ = blobs(3, 4, 3)
    centres = cluster(points, 10)[0]
    torch.testing.assert_close(centres[nearest(points, centres)], points)


def test_a_flood_of_equal_points_does_not_take_every_centre():
    points = torch.cat([torch.zeros(900, 4), blobs(100, 4, 10, spread=1)[0]])
    assert len(cluster(points, 10)[0].unique(dim=0)) == 10
