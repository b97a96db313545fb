"""Joins the branches with the weights under which a kernel classifier validates best."""

from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from classification.base import Labels
from classification.blocks.learning import TunedWeights
from classification.learning.fusion import Joining, equal_variances
from classification.learning.kernels import squared_distances
from classification.learning.validation import even_sample, vouched
from classification.report import Exhibit, Table

STEPS = 8  # few, which also keeps every weight away from 0
GAMMA = 0.25  # of the kernel exp(−γ D), where D averages 2
RIDGE = 0.03
PRIOR = 0.1  # the price of a squared log weight, in images' worth of loss; steadies tiny sets


class TunedJoining(Joining[TunedWeights]):
    def fit(self, branches: dict[str, Tensor], labels: Labels) -> Self:
        rows = torch.arange(len(labels.targets), device=self.device)
        rows = labels.reserved.valid if labels.reserved else rows
        rows = rows[even_sample(labels[rows], self.spec.max_images, self.seed)]
        sample = {name: branch[rows] for name, branch in branches.items()}
        equalisers = equal_variances(sample)
        distances = torch.stack([squared_distances(s, s) for s in sample.values()])
        shares = best_shares(distances * equalisers.square()[:, None, None], labels[rows])
        self.weights_ = equalisers * shares.sqrt()
        self.shares = dict(zip(branches, shares.tolist(), strict=True))
        return self

    def exhibits(self) -> list[Exhibit]:
        ranked = sorted(self.shares.items(), key=lambda item: -item[1])
        table = Table(
            title="Weights of the features",
            caption="Each one's share of the distance between two images.",
            columns=["Feature", "Share, %"],
            rows=[[name, round(100 * share, 1)] for name, share in ranked],
        )
        return [table]


@torch.enable_grad()
def best_shares(distances: Tensor, labels: Labels) -> Tensor:
    """Shares of the (branches, rows, rows) distances that lower the held-out cross-entropy."""
    logits = distances.new_zeros(len(distances), requires_grad=True)
    log_sharpness = distances.new_tensor(2.0, requires_grad=True)
    weights = labels.weights() * vouched(labels)
    optimiser = torch.optim.Rprop([logits, log_sharpness], lr=0.4, step_sizes=(0.01, 0.8))
    for _ in range(STEPS):
        optimiser.zero_grad()
        kernel = (-GAMMA * torch.tensordot(logits.softmax(0), distances, dims=1)).exp()
        scores = held_out_scores(kernel, labels) * log_sharpness.exp()
        losses = functional.cross_entropy(scores, labels.targets, reduction="none")
        (losses @ weights + PRIOR * logits.square().sum()).backward()
        optimiser.step()
    return logits.detach().softmax(0)


def held_out_scores(kernel: Tensor, labels: Labels) -> Tensor:
    """Each row's class scores under a kernel ridge regression fitted without the row's group.

    With G = (K + ridge)⁻¹, group g's residuals are G(g, g)⁻¹ (G Y)(g), so nothing is refitted.
    """
    truth = functional.one_hot(labels.targets, len(labels.classes)).to(kernel)
    inverse = torch.linalg.inv(kernel + 1 + torch.diag(RIDGE / labels.weights()))  # 1: an intercept
    same_group = labels.groups[:, None] == labels.groups
    return truth - torch.linalg.solve(inverse * same_group, inverse @ truth)
