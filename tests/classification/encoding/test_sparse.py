import pytest
import torch
from sklearn.decomposition import sparse_encode
from torch.nn.functional import normalize

from classification.blocks.encoders import SparseCodes
from classification.encoding.sparse import Lasso
from tests.points import blobs, scattered


def objective(points, atoms, codes, penalty):
    return (points - codes @ atoms).square().sum() + penalty * codes.abs().sum()


@pytest.mark.parametrize("penalty", [0.05, 0.3, 1])
@pytest.mark.parametrize(
    ("count", "offset"), [(128, 0), (128, 2), (1024, 2)], ids=["spread", "similar", "many similar"]
)
def test_codes_reach_scikit_learns_objective_within_a_hundredth(penalty, count, offset):
    atoms, points = normalize(blobs(count + 40, 32, 12, spread=0.6)[0] + offset).split(count)
    exact = sparse_encode(points.double().numpy(), atoms.double().numpy(), alpha=penalty / 2)
    best = objective(points, atoms, torch.tensor(exact).float(), penalty)
    assert objective(points, atoms, Lasso(atoms, penalty).codes(points), penalty) < 1.01 * best


def test_learning_recovers_most_planted_atoms(runtime):
    generator = torch.Generator().manual_seed(0)
    planted = normalize(torch.randn(12, 24, generator=generator))
    used = torch.rand(3000, 12, generator=generator).argsort(1) < 3
    values = (torch.randn(3000, 12, generator=generator) * used) @ planted
    atoms = SparseCodes(atoms=12).build(runtime).fit(scattered(values)).atoms_
    torch.testing.assert_close(atoms.norm(dim=1), torch.ones(12))
    assert ((planted @ atoms.T).abs().amax(1) > 0.98).sum() >= 11


def test_each_cell_keeps_each_atoms_largest_magnitude(runtime):
    encoder = SparseCodes(atoms=2, levels=(1, 2), penalty=0.4).build(runtime)
    encoder.load_state({"atoms_": torch.eye(2)})
    values = torch.tensor([[-5.0, 0], [3, 4], [4, 3]])
    positions = torch.tensor([[0.1, 0.9], [0.9, 0.1], [0.8, 0.2]])
    # Over orthonormal atoms, a code is the unit descriptor shrunk by λ/2.
    expected = torch.tensor([[0.8, 0.6, 0, 0, 0.8, 0, 0.6, 0.6, 0, 0]])
    found = encoder.transform(scattered(values, positions=positions))
    torch.testing.assert_close(found, normalize(expected), atol=0.01, rtol=0)
