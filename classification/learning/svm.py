"""Support vector machines: exact while the kernel matrix is small, on a feature map beyond."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from classification.base import Classifier, Fold, Labels, Setting
from classification.blocks.learning import Svm
from classification.learning.kernels import chi2_distances, intersections, squared_distances
from classification.working_set import ROWS_AT_ONCE, by_rows

COSTS = (0.4, 4.0, 40.0, 400.0)
GAMMAS = (1.0, 0.3, 3.0)
EXACT_ROWS = 6000  # the solver's time grows faster than the square of this
LANDMARKS = 3000
PAIRS_AT_ONCE = 2**22
COUPLING = 4.0  # a pair's odds are exp(this × decision): 98% on the margin


class SupportVectorMachine(Classifier[Svm]):
    def settings(self) -> list[Setting]:
        return [{"gamma": gamma, "cost": cost} for gamma in self._gammas for cost in self._costs]

    def validate(self, features: Tensor, labels: Labels, folds: Sequence[Fold]) -> Tensor:
        exact = len(features) <= EXACT_ROWS
        pairs = self._compare_training(features, exact=exact)
        scores = []
        with ThreadPoolExecutor(torch.get_num_threads() if exact else 1) as pool:
            for gamma in self.runtime.progress.track(self._gammas):
                validate = partial(self._validate_fold, pairs, labels, gamma)
                scores.append(torch.cat(list(pool.map(validate, folds)), dim=1))
        return torch.cat(scores)

    def fit(self, features: Tensor, labels: Labels, setting: Setting) -> Self:
        exact = len(features) <= EXACT_ROWS
        pairs = self._compare_training(features, exact=exact)
        gamma, cost = setting["gamma"], setting["cost"]
        self.gamma_ = torch.tensor(gamma)
        if not exact:
            rows = torch.arange(len(pairs), device=self.device)
            [(self.coefficients_, self.biases_)] = self._mapped(pairs, rows, labels, gamma, [cost])
            return self
        kernel, weights = self._kernel(pairs, gamma), labels.weights(balanced=self.spec.balanced)
        if self.spec.loss == "squared":
            self.coefficients_, self.biases_ = kernel_ridge(kernel, labels, weights * cost)
        else:
            [machine] = one_against_one(kernel, labels, weights, [cost])
            self.references_ = features[machine.support]
            _, self.coefficients_, self.biases_, self.class_sizes_ = machine
        return self

    def scores(self, features: Tensor) -> Tensor:
        kernel = self._kernel(self._compare(features, self.references_), float(self.gamma_))
        if self.biases_.ndim == 1:
            return kernel @ self.coefficients_ + self.biases_
        return coupled_scores(kernel, self.coefficients_, self.biases_, self.class_sizes_)

    @property
    def _costs(self) -> Sequence[float]:
        return [self.spec.cost] if self.spec.cost else COSTS

    @property
    def _gammas(self) -> Sequence[float]:
        tuned = self.spec.gamma is None and self.spec.kernel in ("rbf", "chi2")
        return GAMMAS if tuned else [self.spec.gamma or 1.0]

    def _validate_fold(self, pairs: Tensor, labels: Labels, gamma: float, fold: Fold) -> Tensor:
        """(costs, validation rows, classes)"""
        known, unseen = labels[fold.train], self._kernel(pairs[fold.valid], gamma)
        if len(pairs) > EXACT_ROWS:
            path = self._mapped(pairs, fold.train, known, gamma, self._costs)
            return torch.stack([unseen @ coefficients + biases for coefficients, biases in path])
        seen = self._kernel(pairs[fold.train][:, fold.train], gamma)
        weights = known.weights(balanced=self.spec.balanced)
        if self.spec.loss == "squared":
            unseen = unseen[:, fold.train]
            fits = (kernel_ridge(seen, known, weights * cost) for cost in self._costs)
            return torch.stack([unseen @ coefficients + biases for coefficients, biases in fits])
        machines = one_against_one(seen, known, weights, self._costs)
        return torch.stack(
            [coupled_scores(unseen[:, fold.train[m.support]], *m[1:]) for m in machines]
        )

    def _compare_training(self, features: Tensor, *, exact: bool) -> Tensor:
        """Compare all rows with all, or with a random few, and note the scale of the result."""
        self.references_ = features
        if not exact:
            generator = torch.Generator().manual_seed(self.seed)
            landmarks = torch.randperm(len(features), generator=generator)[:LANDMARKS]
            self.references_ = features[landmarks]
        if self.spec.kernel == "linear":
            self.centre_ = features.mean(0)
        if exact:
            pairs = self._compare(features, features)
        else:
            pairs = by_rows(len(features), lambda i: self._compare(features[i], self.references_))
            self._landmark_pairs = pairs[landmarks]
        scale = pairs.mean()
        if self.spec.kernel == "linear":
            scale = features.var(0, correction=0).sum()
        elif self.spec.kernel == "intersection":
            scale = features.sum(1).mean()
        self.scale_ = scale.clamp_min(1e-12)
        return pairs

    def _mapped(
        self, pairs: Tensor, rows: Tensor, labels: Labels, gamma: float, costs: Sequence[float]
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """The fit at each cost to these rows, whose labels are given, on the landmarks' map."""
        return least_squares(
            lambda block: self._kernel(pairs[rows[block]], gamma),
            self._kernel(self._landmark_pairs, gamma),
            labels,
            labels.weights(balanced=self.spec.balanced),
            costs,
        )

    def _compare(self, a: Tensor, b: Tensor) -> Tensor:
        """Distances for the exponential kernels, similarities for the others."""
        match self.spec.kernel:
            case "linear":
                return (a - self.centre_) @ (b - self.centre_).T
            case "rbf":
                return squared_distances(a, b)
            case "chi2":
                return chi2_distances(a, b)
        return intersections(a, b)

    def _kernel(self, pairs: Tensor, gamma: float) -> Tensor:
        if self.spec.kernel in ("rbf", "chi2"):
            return (pairs * (-gamma / self.scale_)).exp_()
        return pairs / self.scale_


class Machine(NamedTuple):
    """One binary machine for each pair of classes."""

    support: Tensor  # (vectors,): row numbers, class after class
    coefficients: Tensor  # (vectors, classes): each vector's pull against each other class
    biases: Tensor  # (classes, classes), antisymmetric
    class_sizes: Tensor  # (classes,): support vectors in each


def one_against_one(
    kernel: Tensor, labels: Labels, weights: Tensor, costs: Sequence[float]
) -> Iterator[Machine]:
    """The machine at each of the rising costs, solved by LIBSVM."""
    from sklearn.svm import SVC

    gram, targets = kernel.double().cpu().numpy(), labels.targets.cpu().numpy()
    count = len(labels.classes)
    cost_binds = True
    for cost in costs:
        if cost_binds:  # once no coefficient reaches the cost, a higher one changes nothing
            solver = SVC(C=cost, kernel="precomputed").fit(gram, targets, weights.cpu().numpy())
            support = torch.tensor(solver.support_, device=kernel.device).long()
            pulls = kernel.new_tensor(solver.dual_coef_.T).abs()
            cost_binds = bool((pulls >= 0.999 * cost * weights[support, None]).any())
            others = ~functional.one_hot(labels.targets[support], count).bool()
            coefficients = kernel.new_zeros(others.shape).masked_scatter_(others, pulls)
            biases = kernel.new_zeros(count, count)
            first, second = torch.triu_indices(count, count, 1)
            # scikit-learn turns the sign round when there are only two classes.
            biases[first, second] = kernel.new_tensor(solver.intercept_) * (-1 if count == 2 else 1)
            machine = Machine(support, coefficients, biases - biases.T, labels[support].counts())
        yield machine


def coupled_scores(
    kernel: Tensor, coefficients: Tensor, biases: Tensor, class_sizes: Tensor
) -> Tensor:
    """log p(i) = −log Σⱼ odds(j over i): the pairwise coupling of Price et al."""
    sizes, scores = class_sizes.tolist(), []
    for rows in kernel.split(max(1, PAIRS_AT_ONCE // biases.numel())):
        by_class = zip(rows.split(sizes, dim=1), coefficients.split(sizes), strict=True)
        pulls = torch.stack([similarity @ pull for similarity, pull in by_class], dim=1)
        decisions = pulls - pulls.mT + biases
        scores.append(-(-COUPLING * decisions).logsumexp(2))
    return torch.cat(scores)


def kernel_ridge(kernel: Tensor, labels: Labels, costs: Tensor) -> tuple[Tensor, Tensor]:
    """The exact least-squares SVM, with a cost for each row: coefficients A and biases b.

    They solve (K + 1/C) A + b = Y with Σ A = 0, for one-hot Y.
    """
    targets = functional.one_hot(labels.targets, len(labels.classes)).double()
    system = kernel.double() + torch.diag(1 / costs)
    solved = torch.linalg.solve(system, functional.pad(targets, (0, 1), value=1))
    for_targets, for_ones = solved[:, :-1], solved[:, -1:]
    biases = for_targets.sum(0) / for_ones.sum()
    return (for_targets - for_ones * biases).float(), biases.float()


def least_squares(
    kernel: Callable[[Tensor], Tensor],
    landmark_kernel: Tensor,
    labels: Labels,
    weights: Tensor,
    costs: Sequence[float],
) -> Iterator[tuple[Tensor, Tensor]]:
    """A least-squares SVM on the Nyström map: coefficients and biases at each cost.

    `kernel` gives (rows, landmarks) for any row numbers. Time grows linearly with the rows, and
    all costs share it.
    """
    whitening = _inverse_root(landmark_kernel)
    blocks = torch.arange(len(weights), device=weights.device).split(ROWS_AT_ONCE)
    shares = weights / weights.sum()
    targets = functional.one_hot(labels.targets, len(labels.classes)).float()
    kernel_mean = torch.stack([shares[rows] @ kernel(rows) for rows in blocks]).sum(0)
    target_mean = shares @ targets
    scatter = weights.new_zeros(whitening.shape[1], whitening.shape[1])
    cross = weights.new_zeros(whitening.shape[1], targets.shape[1])
    for rows in blocks:
        root = weights[rows, None].sqrt()
        mapped = (kernel(rows) - kernel_mean) @ whitening * root
        scatter.addmm_(mapped.T, mapped)
        cross.addmm_(mapped.T, (targets[rows] - target_mean) * root)
    for cost in costs:
        ridge = torch.eye(len(scatter), device=weights.device) / cost
        coefficients = whitening @ torch.linalg.solve(scatter + ridge, cross)
        yield coefficients, target_mean - kernel_mean @ coefficients


def _inverse_root(kernel: Tensor) -> Tensor:
    eigenvalues, eigenvectors = torch.linalg.eigh(kernel.double())
    kept = eigenvalues > 1e-6 * eigenvalues[-1]
    return (eigenvectors[:, kept] * eigenvalues[kept].rsqrt()).float()
