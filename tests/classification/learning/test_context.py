import math

import pytest
import torch

from classification.base import Fold, Labels
from classification.blocks.context import Cooccurrence

NAMES = ["bed", "oven", "chair", "zebra"]
TARGETS = torch.arange(40) % 2
LABELS = Labels(TARGETS, torch.arange(40), ["bedroom", "kitchen"])
FOLD = Fold(torch.arange(20), torch.arange(20, 40))
# Every bedroom has a bed, every kitchen an oven, and both have chairs.
OBJECTS = torch.tensor([[0.9, 0.1, 0.8, 0], [0, 0.9, 0.8, 0]])[TARGETS]
UNSURE = torch.full((20, 2), 0.5).log()
LEANS_TO_KITCHEN = torch.tensor([[0.3, 0.7]]).log()


def fitted(runtime, objects=OBJECTS, first_stage=UNSURE, **settings):
    context = Cooccurrence(**settings).build(runtime)
    return context, context.fit(objects, LABELS, NAMES, [FOLD], first_stage)


@pytest.mark.parametrize("evidence", ["log-ratio", "sum"])
def test_a_bed_corrects_a_planted_mistake(runtime, evidence):
    context, _ = fitted(runtime, evidence=evidence)
    reloaded = context.spec.build(runtime).load_state(context.state())
    assert reloaded.rescore(LEANS_TO_KITCHEN, OBJECTS[:1]).argmax() == 0


def test_objects_can_overrule_a_probability_of_zero(runtime):
    context, _ = fitted(runtime)
    assert context.rescore(torch.tensor([[0.0, 1.0]]).log(), OBJECTS[:1]).argmax() == 0


def test_nothing_changes_at_weight_zero(runtime):
    context, validated = fitted(runtime, weight=0)
    certain = torch.tensor([[-30.0, 0.0]])

    assert torch.equal(validated, UNSURE)
    assert torch.equal(context.rescore(certain, OBJECTS[:1]), certain)


def test_the_score_follows_the_formula(runtime):
    context, _ = fitted(runtime, weight=2, smoothing=1, absence=False)
    scores = context.rescore(LEANS_TO_KITCHEN, torch.tensor([[0.6, 0.2, 0.9, 0.9]]))

    # The oven is under the threshold, chairs are everywhere and no zebra was ever seen.
    expected = [math.log(p) + 2 * 0.6 * math.log(n / 22 / 0.5) for p, n in [(0.3, 21), (0.7, 1)]]
    assert scores[0].tolist() == pytest.approx(expected, abs=1e-5)


def test_the_papers_sum_adds_plain_probabilities(runtime):
    context, _ = fitted(runtime, weight=1, smoothing=1, evidence="sum")
    added = context.rescore(LEANS_TO_KITCHEN, OBJECTS[:1]) - LEANS_TO_KITCHEN
    assert added[0].tolist() == pytest.approx([21 / 22 + 0.5, 1 / 22 + 0.5])


@pytest.mark.parametrize(("absence", "answer"), [(True, 0), (False, 1)])
def test_a_missing_oven_speaks_against_a_kitchen(runtime, absence, answer):
    no_beds = OBJECTS * torch.tensor([0, 1, 1, 1])
    context, _ = fitted(runtime, no_beds, absence=absence)
    assert context.rescore(LEANS_TO_KITCHEN, no_beds[:1]).argmax() == answer


def test_objects_that_mislead_on_held_out_images_get_no_weight(runtime):
    swapped = torch.cat([OBJECTS[:20], OBJECTS[20:].roll(1, 0)])
    context, _ = fitted(runtime, swapped)
    assert context.weight_ == 0


def test_without_validation_images_objects_get_no_weight(runtime):
    context = Cooccurrence().build(runtime)
    assert context.fit(OBJECTS, LABELS, NAMES, [], UNSURE[:0]).shape == (0, 2)
    assert context.weight_ == 0


def test_the_counts_and_the_gain_are_shown(runtime):
    counts, gain = fitted(runtime)[0].exhibits()

    assert counts.columns == ["Object", "bedroom", "kitchen"]
    assert counts.rows == [["chair", 20, 20], ["bed", 20, 0], ["oven", 0, 20]]
    assert [row[-1] for row in gain.rows] == [50, 100]
