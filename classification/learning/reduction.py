"""Linear projections to fewer dimensions: principal components and Fisher's discriminants."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

from classification.base import Labels, Transformer
from classification.blocks.selection import Lda, Pca
from classification.encoding.pca import principal_axes
from classification.report import Curves, Exhibit

KEPT_VARIANCE = 0.99
LARGEST_BASIS = 4096  # an eigendecomposition's time grows with the cube of this
LEAST_SHRINKAGE = 1e-6  # keeps a covariance invertible


class Projection[S: (Pca, Lda)](Transformer[S]):
    mean_: Tensor  # (features,)
    axes_: Tensor  # (features, dimensions)
    explained: str  # what the axes' strengths are shares of

    def fit(self, features: Tensor, labels: Labels, names: Sequence[str]) -> Self:
        self.mean_ = features.mean(0)
        centred = features - self.mean_
        basis = spanning_basis(centred, self.seed)
        axes, self.shares = self._axes((centred @ basis).double(), labels, features.shape[1])
        self.axes_ = basis @ axes[:, : self.spec.dimensions].float()
        return self

    def transform(self, features: Tensor) -> Tensor:
        return (features - self.mean_) @ self.axes_

    def exhibits(self) -> list[Exhibit]:
        percents = (100 * self.shares[: self.axes_.shape[1]].cumsum(0)).tolist()
        curve = Curves(
            title=self.spec.title,
            x_title="Dimensions",
            y_title=f"Share of {self.explained}, %",
            x=list(range(1, len(percents) + 1)),
            lines={"Kept": percents},
        )
        return [curve]

    def _axes(self, rows: Tensor, labels: Labels, width: int) -> tuple[Tensor, Tensor]:
        """Axes as columns, the strongest first, and each one's share of the strength.

        `rows` are centred, and stand for rows of `width` features that lie in their span.
        """
        raise NotImplementedError


class PrincipalComponents(Projection[Pca]):
    explained = "the variance"

    def _axes(self, rows: Tensor, labels: Labels, width: int) -> tuple[Tensor, Tensor]:
        _, axes = principal_axes(rows, max(1, len(rows) - 1))
        shares = _shares((rows.float() @ axes).square().sum(0))
        enough = int((shares.cumsum(0) < KEPT_VARIANCE).sum()) + 1
        return axes[:, : self.spec.dimensions or enough], shares


class FisherDiscriminants(Projection[Lda]):
    explained = "class separation"

    def _axes(self, rows: Tensor, labels: Labels, width: int) -> tuple[Tensor, Tensor]:
        """Whiten the spread within classes, then take the principal axes of the classes' means."""
        members = (labels.targets.unique()[:, None] == labels.targets).double()
        means = members @ rows / members.sum(1, keepdim=True)
        within = shrunk_covariance(rows - members.T @ means, width, self.spec.shrinkage)
        variances, directions = torch.linalg.eigh(within)
        whitening = directions * variances.rsqrt()
        whitened = (means - means.mean(0)) @ whitening  # a small class counts as much as a large
        _, spreads, axes = torch.linalg.svd(whitened, full_matrices=False)
        axes = axes[: max(1, len(means) - 1)].T
        signs = (whitened[:1] @ axes).signbit()  # solvers differ in these
        return whitening @ torch.where(signs, -axes, axes), _shares(spreads.square())


def spanning_basis(rows: Tensor, seed: int) -> Tensor:
    """Orthonormal columns that span the rows, or a sample of them if both sides are very long."""
    count, width = rows.shape
    if width <= min(count, LARGEST_BASIS):
        return torch.eye(width, device=rows.device)
    sample = torch.randperm(count, generator=torch.Generator().manual_seed(seed))[:LARGEST_BASIS]
    return torch.linalg.qr(rows[sample].T).Q


def shrunk_covariance(residuals: Tensor, width: int, shrinkage: float | None) -> Tensor:
    """(1 − s) S + s μ I, where μ is the mean variance of the `width` features."""
    covariance = residuals.T @ residuals / len(residuals)
    identity = torch.eye(len(covariance), dtype=covariance.dtype, device=covariance.device)
    if not covariance.any():  # every class is a single point
        return identity
    if shrinkage is None:
        shrinkage = ledoit_wolf(residuals, covariance, width)
    return covariance.lerp(identity * covariance.trace() / width, max(shrinkage, LEAST_SHRINKAGE))


def ledoit_wolf(residuals: Tensor, covariance: Tensor, width: int) -> float:
    """The sampling error of S over its distance from μ I, both squared; at most 1."""
    squared_norm = covariance.square().sum()
    distance = squared_norm - covariance.trace().square() / width
    error = (residuals.square().sum(1).square().mean() - squared_norm) / len(residuals)
    return 1.0 if error >= distance else float(error / distance)


def _shares(strengths: Tensor) -> Tensor:
    return (strengths / strengths.sum()).nan_to_num()
