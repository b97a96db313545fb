from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.metrics import balanced_accuracy_score

from classification.base import Labels
from classification.blocks.selection import Forward
from classification.learning.leave_one_out import LeaveOneOut, smallest
from classification.learning.validation import even_sample
from classification.progress import Progress


def problem(rows, width=7, group_size=1):
    """Unequal classes that the first features part best and the last two not at all."""
    random = np.random.default_rng(0)
    groups = np.arange(rows) // group_size
    targets = random.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1])[groups]
    strengths = np.linspace(2, -0.3, width).clip(0.1) * (np.arange(width) < width - 2)
    features = random.normal(size=(4, width))[targets] * strengths
    features += random.normal(size=(rows, width))
    labels = Labels(torch.tensor(targets), torch.tensor(groups), list("abcde"))
    return torch.tensor(features, dtype=torch.float32), labels


def selected(runtime, features, labels, **parameters):
    names = [f"feature {column}" for column in range(features.shape[1])]
    return Forward(**parameters).build(runtime).fit(features, labels, names)


def brute_force_answers(features, labels, voters):
    distances = cdist(features, features)
    distances[labels.groups[:, None] == labels.groups] = np.inf
    ballots = labels.targets.numpy()[distances.argsort(1)[:, :voters]]
    return [Counter(row).most_common(1)[0][0] for row in ballots]


def brute_force_selection(features, labels, voters):
    chosen, curve = [], [0]
    while len(chosen) < features.shape[1]:
        scores = {
            column: balanced_accuracy_score(
                labels.targets, brute_force_answers(features[:, [*chosen, column]], labels, voters)
            )
            for column in range(features.shape[1])
            if column not in chosen
        }
        if max(scores.values()) <= curve[-1]:
            break
        chosen.append(max(scores, key=scores.get))
        curve.append(scores[chosen[-1]])
    return chosen, curve[1:]


@pytest.mark.parametrize(("rows", "voters", "group_size"), [(30, 1, 1), (301, 1, 3), (200, 4, 2)])
def test_equals_a_brute_force_search(runtime, rows, voters, group_size):
    features, labels = problem(rows, group_size=group_size)
    columns, accuracies = brute_force_selection(features, labels, voters)
    selection = selected(runtime, features, labels, voters=voters)
    table, curve = selection.exhibits()
    assert torch.equal(selection.transform(features), features[:, columns])
    assert selection.used_columns() == sorted(columns)
    assert [name for _, name, _ in table.rows] == [f"feature {column}" for column in columns]
    assert curve.lines["Validation"] == pytest.approx(100 * np.array(accuracies), abs=0.01)


def test_shortlists_change_no_answer_among_many_rows():
    features, labels = problem(1300)
    judge = LeaveOneOut(features, labels, 1)
    judge.add(0)
    judge.add(1)
    for column, answers in zip([2, 6], judge.answers(torch.tensor([2, 6])), strict=True):
        assert answers.tolist() == brute_force_answers(features[:, [0, 1, column]], labels, 1)


@pytest.mark.parametrize("count", [1, 5, 40])
def test_smallest_equals_topk(count):
    values = torch.rand(9, 1600, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(smallest(values, count), tuple(values.topk(count, largest=False)))


def test_a_feature_that_only_recognises_the_group_is_not_selected(runtime):
    features, labels = problem(240, group_size=4)
    features[:, -1] = labels.groups
    assert selected(runtime, features, labels, max_features=1).used_columns() != [6]
    ungrouped = replace(labels, groups=torch.arange(240))
    assert selected(runtime, features, ungrouped, max_features=1).used_columns() == [6]


def test_a_rows_own_group_does_not_vote_even_when_voters_are_short():
    labels = Labels(torch.tensor([0, 0, 0, 0, 1]), torch.tensor([0, 0, 0, 0, 1]), "ab")
    judge = LeaveOneOut(torch.arange(5.0)[:, None], labels, neighbours=5)
    assert judge.answers(torch.tensor([0])).tolist() == [[1, 1, 1, 1, 0]]


@pytest.mark.parametrize("driver", ["svm", "logistic"])
def test_another_classifier_can_drive_the_search(runtime, driver):
    targets = torch.arange(80) % 4
    features = torch.randn(80, 5, generator=torch.Generator().manual_seed(0))
    features[:, 1] += 12 * (targets % 2)
    features[:, 3] += 12 * (targets // 2)
    labels = Labels(targets, torch.arange(80), "abcd")
    assert selected(runtime, features, labels, driver=driver).used_columns() == [1, 3]


@pytest.mark.parametrize("driver", ["knn", "svm"])
def test_keeps_every_feature_when_nothing_can_be_validated(runtime, driver):
    labels = Labels(torch.tensor([0, 0, 1]), torch.tensor([0, 0, 1]), "ab")
    assert selected(runtime, torch.eye(3), labels, driver=driver).used_columns() == [0, 1, 2]


def test_reports_progress_and_each_choice(runtime):
    fractions, lines, progress = [], [], Progress()
    progress.update, progress.log = fractions.append, lines.append
    selection = selected(replace(runtime, progress=progress), *problem(60))
    assert fractions == sorted(fractions)
    assert fractions[0] < fractions[-1] == 1
    assert len(lines) == len(selection.used_columns())


def test_a_sample_keeps_small_classes_whole():
    labels = Labels(torch.tensor([0] * 500 + [1] * 6 + [2] * 90), torch.arange(596), "abc")
    assert labels[even_sample(labels, 100, seed=0)].counts().tolist() == [47, 6, 47]
