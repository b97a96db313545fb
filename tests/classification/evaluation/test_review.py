import numpy as np

from classification.evaluation.review import tallies
from classification.model_file import Validation

# Class 0 is good. By row: right, right, a false reject, right, a missed defect, the wrong defect.
VALIDATION = Validation(
    np.array([0, 0, 0, 1, 1, 2]),
    np.array(
        [
            [0.9, 0.1, 0.0],
            [0.5, 0.25, 0.25],
            [0.2, 0.8, 0.0],
            [0.0, 1.0, 0.0],
            [0.6, 0.4, 0.0],
            [0.0, 0.7, 0.3],
        ],
        dtype="float32",
    ),
)


def test_a_higher_threshold_decides_fewer_images_and_gets_fewer_wrong():
    counted = tallies(VALIDATION, [0, 0.5, 0.55, 0.85])
    assert [(t.alone, t.wrong, t.reviewed) for t in counted] == [
        (6, 3, 0),
        (6, 3, 0),
        (5, 3, 1),
        (2, 0, 4),
    ]


def test_it_trades_missed_defects_for_false_rejects():
    counted = tallies(VALIDATION, [0, 0.65, 0.95], good_classes=[0])
    assert [(t.missed, t.false_rejects) for t in counted] == [(1, 1), (0, 2), (0, 3)]
    assert (counted[0].missed_share, counted[1].false_reject_share) == (1 / 3, 2 / 3)


def test_no_validation_images_give_no_shares():
    (tally,) = tallies(Validation(np.zeros(0, int), np.zeros((0, 3), "float32")), [0.5])
    assert (tally.total, tally.alone_share, tally.wrong_share) == (0, None, None)
