from dataclasses import replace

import pytest
import torch

from classification.base import Fold, Labels
from classification.blocks.learning import TunedWeights
from classification.learning.tuned_fusion import RIDGE, held_out_scores

ROWS = torch.arange(120)
LABELS = Labels(ROWS // 40, ROWS, "abc")


def noise(seed, rows=120):
    return torch.randn(rows, 10, generator=torch.Generator().manual_seed(seed))


def signal(strength):
    return noise(0) + strength * noise(1, rows=3)[LABELS.targets]


def shares(runtime, branches, labels):
    """Each branch's share of the fused variance."""
    with torch.no_grad():
        fused = TunedWeights().build(runtime).fit(branches, labels).transform(branches)
    fused = fused[labels.reserved.valid] if labels.reserved else fused
    return fused.var(0, correction=0).view(len(branches), -1).sum(1).tolist()


def test_held_out_scores_equal_refitting_without_each_group():
    labels = Labels(torch.arange(20) // 8, torch.arange(20) // 3, "abc")
    rows = noise(0, 20)
    kernel = (-torch.cdist(rows, rows) / 4).exp()
    system, truth = kernel + 1 + torch.diag(RIDGE / labels.weights()), torch.eye(3)[labels.targets]
    scores = held_out_scores(kernel, labels)
    for group in labels.groups.unique():
        held, kept = labels.groups == group, labels.groups != group
        expected = system[held][:, kept] @ torch.linalg.solve(system[kept][:, kept], truth[kept])
        torch.testing.assert_close(scores[held], expected, atol=1e-4, rtol=0)


def test_a_useful_branch_outweighs_a_larger_useless_one(runtime):
    useful, useless = shares(runtime, {"a": signal(0.7), "b": 100 * noise(2)}, LABELS)
    assert useful > 3 * useless > 0


def test_recognising_the_group_earns_no_weight(runtime):
    groups = ROWS // 4
    branches = {"class": signal(0.5), "group": noise(2)[groups]}
    assert shares(runtime, branches, LABELS)[1] > 0.5
    assert shares(runtime, branches, replace(LABELS, groups=groups))[1] < 0.5


def test_rows_that_a_network_was_trained_on_do_not_count(runtime):
    seen = ROWS % 3 > 0
    branches = {"honest": signal(0.7), "memorised": signal(9).where(seen[:, None], noise(2))}
    labels = replace(LABELS, reserved=Fold(ROWS[seen], ROWS[~seen]))
    assert shares(runtime, branches, labels)[0] > 0.5


def test_weights_stay_equal_when_nothing_can_be_validated(runtime):
    labels = replace(LABELS, groups=LABELS.targets)
    assert shares(runtime, {"a": signal(2), "b": noise(2)}, labels) == pytest.approx([0.5, 0.5])
