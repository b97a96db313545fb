import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as oracle

from classification.evaluation import metrics


@pytest.fixture
def answered():
    random = np.random.default_rng(0)
    targets = random.choice(3, 400, p=[0.6, 0.3, 0.1])
    return targets, np.where(random.random(400) < 0.7, targets, random.integers(3, size=400))


def test_scores_agree_with_scikit_learn(answered):
    confusion = metrics.confusion_matrix(*answered, 3)
    ours = [
        (s.precision, s.recall, s.f1, s.support) for s in metrics.class_scores(confusion, "abc")
    ]
    np.testing.assert_allclose(
        np.transpose(ours), oracle.precision_recall_fscore_support(*answered, average=None)
    )
    assert metrics.balanced_accuracy(*answered) == oracle.balanced_accuracy_score(*answered)


def test_intervals_agree_with_scipy(answered):
    statistics = (lambda t, a: np.mean(t == a), metrics.balanced_accuracy)
    ours = metrics.intervals(*answered, np.arange(400))
    for interval, statistic in zip(ours, statistics, strict=True):
        theirs = stats.bootstrap(
            answered, statistic, paired=True, n_resamples=3000, method="percentile", rng=0
        )
        assert interval == pytest.approx(tuple(theirs.confidence_interval), abs=0.007)


def test_copies_do_not_narrow_the_interval(answered):
    copied = [np.repeat(column, 5) for column in (*answered, np.arange(400))]
    assert metrics.intervals(*copied) == metrics.intervals(*answered, np.arange(400))


def test_a_perfect_score_has_the_exact_binomial_interval():
    targets = np.arange(30) % 2
    interval, _ = metrics.intervals(targets, targets, np.arange(30))
    assert interval == pytest.approx(tuple(stats.binomtest(30, 30).proportion_ci()))
