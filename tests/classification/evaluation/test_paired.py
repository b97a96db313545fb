import numpy as np
import pytest
from scipy import stats

from classification.errors import InputError
from classification.evaluation.paired import compare, corrected_t_p, holm, sign_flip_p
from classification.evaluation.runs import gather
from classification.results import Predictions
from tests.runs import run


def predictions(correct, *, images=None, groups=None, targets=None):
    correct = np.array(correct, bool)
    images = np.arange(len(correct)) if images is None else images
    targets = np.zeros(len(correct), np.int64) if targets is None else targets
    keys = list(map(str, images))
    answers = np.where(correct, targets, targets + 1)[:, None]
    groups = images if groups is None else groups
    return Predictions(keys, keys, groups, targets, answers, answers * 0.0, ~correct)


def compared(**repeats):
    """Each method's predictions, one for each repeat."""
    made = [
        (run(name, each.correct.mean(), seed=seed), each)
        for name, some in repeats.items()
        for seed, each in enumerate(some)
    ]
    by_id = {each.id: answers for each, answers in made}
    return compare(gather(each for each, _ in made), lambda each: by_id[each.id])


def right(count, of=100):
    return np.arange(of) < count


@pytest.mark.parametrize(("wins", "losses"), [(0, 1), (3, 3), (12, 4), (9, 0), (560, 480)])
def test_on_single_images_it_is_mcnemars_exact_test(wins, losses):
    differences = np.array([1] * wins + [-1] * losses + [0] * 20)
    assert sign_flip_p(differences) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


@pytest.mark.parametrize("seed", range(4))
def test_on_groups_it_is_scipys_exact_permutation_test(seed):
    differences = np.random.default_rng(seed).integers(-4, 9, 11)
    expected = stats.permutation_test((differences,), np.sum, permutation_type="samples").pvalue
    assert sign_flip_p(differences) == pytest.approx(expected)


def test_the_corrected_t_test_is_scipys_with_a_wider_variance():
    differences = np.random.default_rng(0).normal(0.02, 0.02, 10)
    plain = stats.ttest_1samp(differences, 0)
    assert corrected_t_p(differences, 0) == pytest.approx(plain.pvalue)
    shrunk = plain.statistic / np.sqrt(1 + 10 * 0.25)
    assert corrected_t_p(differences, 0.25) == pytest.approx(2 * stats.t.sf(abs(shrunk), 9))


def test_holms_correction_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


def test_the_verdict_is_in_plain_words_and_allows_for_every_pair():
    pairs = compared(
        weak=[predictions(right(70))], best=[predictions(right(90))], near=[predictions(right(88))]
    )
    assert [pair.verdict for pair in pairs[:2]] == [
        "best leads near by 2.0 points of accuracy, but that could be chance (p = 0.5).",
        "best beats weak by 20.0 points of accuracy: more than chance explains (p < 0.001).",
    ]
    assert pairs[1].p == pytest.approx(3 * stats.binomtest(20, 20).pvalue)


def test_twenty_shots_of_two_objects_are_no_evidence():
    groups = np.arange(100) // 10
    (pair,) = compared(
        a=[predictions(right(90), groups=groups)], b=[predictions(right(70), groups=groups)]
    )
    assert pair.p == pytest.approx(0.5)


def test_testing_the_same_images_again_in_another_order_adds_no_evidence():
    orders = [np.random.default_rng(seed).permutation(100) for seed in range(5)]
    a, b = ([predictions(right(n)[order], images=order) for order in orders] for n in (90, 87))
    assert compared(a=a, b=b)[0].p == pytest.approx(0.25)


def test_repeats_on_different_images_get_the_corrected_t_test():
    tested = [np.arange(100) + 30 * seed for seed in range(4)]
    a = [predictions(right(n), images=i) for n, i in zip([90, 85, 88, 91], tested, strict=True)]
    b = [predictions(right(80), images=images) for images in tested]
    expected = corrected_t_p(np.array([0.1, 0.05, 0.08, 0.11]), 200 / 800)
    assert compared(a=a, b=b)[0].p == pytest.approx(expected)


def test_two_repeats_that_happen_to_agree_are_not_certainty():
    tested = [np.arange(100), np.arange(100) + 50]
    a, b = ([predictions(right(n), images=images) for images in tested] for n in (81, 80))
    assert not compared(a=a, b=b)[0].significant


def test_on_unbalanced_data_the_rare_class_counts_as_much():
    targets = np.repeat([0, 1], [200, 10])
    answers = {"a": np.arange(210) >= 10, "b": targets == 0}  # equal in plain accuracy
    runs = [
        run("a", 200 / 210, unbalanced=True, balanced_accuracy=0.975),
        run("b", 200 / 210, unbalanced=True, balanced_accuracy=0.5),
    ]
    (pair,) = compare(gather(runs), lambda r: predictions(answers[r.name], targets=targets))
    assert pair.significant
    assert "47.5 points of balanced accuracy" in pair.verdict


@pytest.mark.parametrize(
    ("other", "message"),
    [(run("b", 0.8, seed=1), "same splits"), (run("b", None), "until all its runs have a score")],
)
def test_runs_that_cannot_be_paired_are_refused(other, message):
    with pytest.raises(InputError, match=message):
        compare(gather([run("a", 0.9), other]), lambda _: predictions(right(80)))
