from dataclasses import replace

import pytest
import torch
from torch.nn import functional

from classification.base import Fold, Labels
from classification.blocks.networks import ErrorWeighted
from classification.errors import InputError
from classification.learning.weighted_fusion import error_weights
from classification.recipe_files import load_recipe, with_settings

TARGETS = torch.arange(90) % 3
LABELS = Labels(TARGETS, torch.arange(90), "abc", Fold(torch.arange(60), torch.arange(60, 90)))


def noise(seed, width=6):
    return torch.rand(90, width, generator=torch.Generator().manual_seed(seed))


def telling(seed, strength=3):
    return noise(seed) + strength * functional.one_hot(TARGETS, 6)


def fitted(runtime, branches, labels=LABELS, **settings):
    return ErrorWeighted(**settings).build(runtime).fit(branches, labels)


def test_weights_follow_either_rule():
    errors = torch.tensor([0.2, 0.6])
    assert error_weights(errors, "accuracy").tolist() == pytest.approx([2 / 3, 1 / 3])
    assert error_weights(errors, "inverse").tolist() == pytest.approx([3 / 4, 1 / 4])


def test_the_result_is_the_weighted_sum_followed_by_the_joined_branch(runtime):
    branches = {"good": telling(0), "poor": noise(1), "sift": noise(2, 4)}
    branches["sift"][0] = 0  # an image without keypoints
    fusion = fitted(runtime, branches, joined=["sift"], joined_weight=1)
    good, poor, sift = (functional.normalize(y, p=1) for y in branches.values())
    first, second = fusion.weights_

    assert first > second
    reloaded = fusion.spec.build(runtime).load_state(fusion.state())
    expected = torch.cat([first * good + second * poor, sift], dim=1)
    torch.testing.assert_close(reloaded.transform(branches), expected)


def test_a_branch_that_only_knows_its_training_images_gets_little_weight(runtime):
    memorised = torch.cat([telling(0)[:60], noise(0)[60:]])
    fusion = fitted(runtime, {"honest": telling(1), "memorised": memorised}, weighting="inverse")
    [table] = fusion.exhibits()

    assert table.rows[0][:2] == ["honest", round(100 / 32, 1)]
    assert table.rows[1][1] > 40
    assert table.rows[1][2] < 0.1


def test_validation_turns_down_noisy_branches(runtime):
    branches = {"good": telling(0, 1), "poor": noise(1) ** 8, "sift": noise(2, 30) ** 20}
    fusion = fitted(runtime, branches, joined=["sift"])

    assert fusion.rule == "inverse"
    assert fusion.joined_weight_ < 1


def test_without_a_network_any_branches_are_weighed_by_inner_folds(runtime):
    branches = {"signed": telling(0) - 1, "short": noise(1, 2), "blank": torch.zeros(90, 6)}
    fusion = fitted(runtime, branches, replace(LABELS, reserved=None))

    assert fusion.errors["signed"] == 1 / 92
    assert fusion.transform(branches).shape == (90, 6)


def test_a_joined_branch_may_stand_alone(runtime):
    branches = {"sift": telling(0)}
    fused = fitted(runtime, branches, joined=["sift"]).transform(branches)
    torch.testing.assert_close(fused.sum(1), torch.ones(90))


def test_joining_an_unknown_branch_is_refused():
    with pytest.raises(InputError, match="joins 'surf'"):
        with_settings(load_recipe("mf-pcnn"), {"joined": ["surf"]})
