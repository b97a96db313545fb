import numpy as np
import pytest
import torch
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from classification import working_set
from classification.base import Fold, Labels
from classification.blocks.descriptors import Glcm
from classification.blocks.learning import Knn, Logistic, Svm
from classification.blocks.local import Census
from classification.learning import svm
from classification.learning.calibration import Calibration
from classification.learning.front import Features
from classification.learning.head import Head
from classification.recipe import Branch, FeatureConfig, Recipe

KERNELS = ["linear", "rbf", "chi2", "intersection"]


def blobs(sizes, spread=1.0, seed=0):
    targets = torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes))
    noise = torch.randn(len(targets), 6, generator=torch.Generator().manual_seed(seed))
    features = (6 + 2 * torch.eye(6)[targets] + spread * noise).abs()
    return features, Labels(targets, torch.arange(len(targets)), list("abcdef")[: len(sizes)])


def fitted(spec, runtime, features, labels):
    classifier = spec.build(runtime)
    classifier.fit(features, labels, classifier.settings()[0])
    return spec.build(runtime).load_state(classifier.state())


@pytest.mark.parametrize("classes", [2, 4])
def test_svm_scores_are_the_coupling_of_libsvms_decisions(runtime, classes):
    (features, labels), (new, _) = blobs([20] * classes), blobs([5] * classes, seed=1)
    ours = fitted(Svm(cost=2, gamma=1), runtime, features, labels)
    gamma = 1 / float(ours.scale_)
    theirs = SVC(C=2, kernel="precomputed", decision_function_shape="ovo")
    theirs.fit(rbf_kernel(features, gamma=gamma), labels.targets)
    pairs = theirs.decision_function(rbf_kernel(new, features, gamma=gamma)).reshape(len(new), -1)
    decisions = np.zeros((len(new), classes, classes))
    decisions[:, *np.triu_indices(classes, 1)] = -pairs if classes == 2 else pairs
    odds = np.exp(-svm.COUPLING * (decisions - decisions.transpose(0, 2, 1)))
    np.testing.assert_allclose(ours.scores(new), -np.log(odds.sum(2)), atol=0.02)


@pytest.mark.parametrize("neighbours", [1, 5])
def test_neighbours_agree_with_scikit_learn(runtime, neighbours):
    (features, labels), (new, _) = blobs([30] * 4), blobs([20] * 4, seed=1)
    ours = fitted(Knn(neighbours=neighbours), runtime, features, labels).scores(new).argmax(1)
    theirs = KNeighborsClassifier(neighbours, weights=lambda distances: distances**-2)
    assert ours.tolist() == theirs.fit(features, labels.targets).predict(new).tolist()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("spec", [Logistic(), Knn(), *(Svm(kernel=k) for k in KERNELS)], ids=str)
def test_validation_scores_are_those_of_a_fit_on_the_fold(runtime, spec, classes):
    features, labels = blobs([30] * classes, spread=0.3)
    fold = Fold(*torch.arange(len(features)).view(-1, 2).T)
    validated = spec.build(runtime).validate(features, labels, [fold])[0]
    refitted = fitted(spec, runtime, features[fold.train], labels[fold.train])
    assert validated.argmax(1).tolist() == labels.targets[fold.valid].tolist()
    np.testing.assert_allclose(validated, refitted.scores(features[fold.valid]), atol=0.3)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_large_set_is_fitted_on_landmarks_as_accurately(runtime, monkeypatch, kernel):
    (features, labels), (new, truth) = blobs([200] * 3, 0.7), blobs([200] * 3, 0.7, seed=1)
    exact = fitted(Svm(kernel=kernel), runtime, features, labels)
    monkeypatch.setattr(svm, "EXACT_ROWS", 100)
    monkeypatch.setattr(svm, "LANDMARKS", 50)
    mapped = fitted(Svm(kernel=kernel), runtime, features, labels)
    accuracy = [(m.scores(new).argmax(1) == truth.targets).float().mean() for m in (exact, mapped)]
    assert len(mapped.references_) == 50
    assert accuracy[1] > accuracy[0] - 0.02


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_large_set_gives_the_same_in_blocks_of_rows(runtime, monkeypatch, kernel):
    features, labels = blobs([70] * 3, 0.7)
    rows = torch.arange(len(features))
    folds = [Fold(rows[rows % 3 > 0], rows[::3])]
    branches = {name: Features(features * scale) for name, scale in (("a", 1), ("b", 5))}
    config = FeatureConfig(branches=dict.fromkeys("ab", Branch(descriptor=Census())))
    monkeypatch.setattr(svm, "EXACT_ROWS", 100)
    monkeypatch.setattr(svm, "LANDMARKS", 10)

    def probabilities():
        head = Head(Recipe(features=config, classifier=Svm(kernel=kernel, cost=1)), runtime)
        head.front.fit(branches, labels, folds[0].train)
        validated = head.fit(lambda: branches, labels, folds, [])
        return torch.cat([validated, head.judge(branches).probabilities])

    whole = probabilities()
    for module in (svm, working_set):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", 32)
    np.testing.assert_allclose(probabilities(), whole, atol=0.01)


def test_calibration_recovers_true_probabilities(runtime):
    generator = torch.Generator().manual_seed(0)
    logits = 2 * torch.randn(5000, 3, generator=generator)
    targets = torch.multinomial(logits.softmax(1), 1, generator=generator)[:, 0]
    labels = Labels(targets, torch.arange(5000), "abc")
    calibration = Calibration(Svm(), runtime).fit(logits / 50, labels, labels.counts())
    found = calibration.log_probabilities(logits / 50).exp()
    np.testing.assert_allclose(found, logits.softmax(1), atol=0.03)


def test_a_few_right_answers_promise_no_certainty(runtime):
    labels = Labels(torch.tensor([0, 1, 0, 1]), torch.arange(4), "ab")
    scores = torch.eye(2)[labels.targets]
    calibration = Calibration(Svm(), runtime).fit(scores, labels, labels.counts())
    assert calibration.log_probabilities(scores).exp().max() == pytest.approx(5 / 6, abs=0.01)


def test_at_thirty_to_one_the_rare_class_is_still_found(runtime):
    (features, labels), (new, truth) = blobs([600, 20]), blobs([300, 300], seed=1)
    rows = torch.arange(620)
    folds = [Fold(rows[rows % 5 != n], rows[rows % 5 == n]) for n in range(5)]
    branch = Branch(descriptor=Glcm(), scaling="none")
    head = Head(Recipe(features=FeatureConfig(branches={"a": branch})), runtime)
    head.front.fit({"a": Features(features)}, labels)
    head.fit(lambda: {"a": Features(features)}, labels, folds, [])
    right = (head.judge({"a": Features(new)}).probabilities.argmax(1) == truth.targets).float()
    assert min(right[:300].mean(), right[300:].mean()) > 0.8  # the best possible is 0.92
