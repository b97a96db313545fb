from types import SimpleNamespace

from classification.evaluation.mistakes import confused_pairs, most_confused_classes

CONFUSION = [[9, 1, 0, 0], [0, 5, 0, 2], [0, 0, 9, 0], [0, 4, 0, 6]]


def test_pairs_count_both_directions_and_lead_with_the_commoner():
    assert confused_pairs(CONFUSION) == [(3, 1, 4, 2), (0, 1, 1, 0)]


def test_the_most_confused_classes_come_from_the_worst_pairs():
    result = SimpleNamespace(confusion=CONFUSION, classes=list("abcd"))
    assert most_confused_classes(result, 2) == ["b", "d"]
    assert most_confused_classes(result, 6) == list("abcd")
