import pytest
import torch
from pydantic import ValidationError

from classification.base import Labels
from classification.blocks.encoders import ObjectTopics
from classification.blocks.pretrained import Backbone
from classification.recipe import Branch

SCENES = ["bedroom", "kitchen", "street"]
TELLING = {"bedroom": {"bed", "quilt"}, "kitchen": {"oven", "sink"}, "street": {"car", "sign"}}
COMMON = {"wall", "person"}
NAMES = ["wall", "bed", "oven", "dust", "car", "quilt", "person", "sink", "sign", "fly", "unseen"]


def labelled(targets, classes=SCENES):
    return Labels(torch.tensor(targets), torch.arange(len(targets)), classes)


def planted():
    rates = torch.tensor(
        [
            [
                9 if n in COMMON else 3 if n in TELLING[scene] else 0.2 * (n != "unseen")
                for n in NAMES
            ]
            for scene in SCENES
        ]
    )
    labels = labelled([0, 1, 2] * 30)
    return torch.poisson(rates[labels.targets], torch.Generator().manual_seed(0)), labels


def test_exactly_the_telling_objects_are_kept(runtime):
    encoder = ObjectTopics(words_per_topic=2, top=4).build(runtime).fit(*planted(), NAMES)
    assert {NAMES[column] for column in encoder.used_columns()} == set().union(*TELLING.values())
    chosen, pruned = encoder.exhibits()
    assert {(row[0], row[1]) for row in chosen.rows} == {
        (scene, name) for scene, names in TELLING.items() for name in names
    }
    assert {row[0] for row in pruned.rows} == COMMON


def test_common_and_unseen_objects_stay_out_however_many_are_kept(runtime):
    encoder = ObjectTopics(words_per_topic=100, top=4).build(runtime).fit(*planted(), NAMES)
    assert set(NAMES) - {NAMES[column] for column in encoder.used_columns()} == {*COMMON, "unseen"}


def test_scores_follow_the_equations(runtime):
    counts = torch.tensor([[2.0, 0], [1, 1], [0, 2]])
    encoder = ObjectTopics(words_per_topic=1, top=0).build(runtime)
    encoder.fit(counts, labelled([0, 0, 2]), ["bed", "car"])
    # φ is (4/6, 2/6) for two bedrooms and (1/4, 3/4) for one street; no image is a kitchen.
    assert encoder.exhibits()[0].rows == [
        ["bedroom", "bed", round(16 / 19, 4), round(4 / 6, 4)],
        ["street", "car", round(9 / 17, 4), 3 / 4],
    ]


def test_vectors_are_the_square_roots_of_merged_shares(runtime):
    fitted = ObjectTopics(top=0).build(runtime)
    fitted.fit(torch.eye(3), labelled([0, 1, 0]), ["bed", "oven", "Beds"])
    encoder = ObjectTopics().build(runtime).load_state(fitted.state())
    found = encoder.transform(torch.tensor([[4.0, 16, 5], [0, 0, 0]]))
    torch.testing.assert_close(found, torch.tensor([[0.6, 0.8], [0, 0]]))


def test_nothing_is_pruned_where_everything_would_be(runtime):
    encoder = ObjectTopics().build(runtime).fit(planted()[0], planted()[1], NAMES)
    assert encoder.exhibits()[1].rows == []
    assert len(encoder.used_columns()) == len(NAMES) - 1


def test_images_without_objects_still_give_a_vector(runtime):
    encoder = ObjectTopics().build(runtime).fit(torch.zeros(2, 2), labelled([0, 1]), ["a", "b"])
    assert encoder.transform(torch.zeros(1, 2)).tolist() == [[0]]


def test_signed_features_are_not_taken_for_counts():
    with pytest.raises(ValidationError, match="needs counts"):
        Branch(descriptor=Backbone(output="pooled"), encoder=ObjectTopics())
