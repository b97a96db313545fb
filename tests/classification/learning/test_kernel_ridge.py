import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from classification.base import Fold, Labels
from classification.blocks.learning import Svm
from classification.learning.svm import kernel_ridge

ROWS = torch.arange(60)
LABELS = Labels(ROWS // 25, ROWS, "abcd")
FEATURES = torch.randn(60, 5, generator=torch.Generator().manual_seed(0)) + LABELS.targets[:, None]


def test_a_linear_kernel_gives_weighted_ridge_regression():
    kernel, costs = FEATURES @ FEATURES.T, 3 * LABELS.weights()
    coefficients, biases = kernel_ridge(kernel, LABELS, costs)
    oracle = Ridge(alpha=1).fit(FEATURES, np.eye(4)[LABELS.targets], sample_weight=costs)
    np.testing.assert_allclose(kernel @ coefficients + biases, oracle.predict(FEATURES), atol=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_validation_and_a_stored_fit_give_the_same_answers(runtime, kernel):
    spec = Svm(loss="squared", kernel=kernel, cost=3, gamma=0.5)
    [validated] = spec.build(runtime).validate(FEATURES, LABELS, [Fold(ROWS, ROWS)])
    fitted = spec.build(runtime).fit(FEATURES, LABELS, {"cost": 3, "gamma": 0.5})
    stored = spec.build(runtime).load_state(fitted.state())
    torch.testing.assert_close(stored.scores(FEATURES), validated, atol=1e-4, rtol=0)
