"""Improved Fisher vectors (Sánchez, Perronnin, Mensink and Verbeek) under a diagonal mixture."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from classification.base import LocalEncoder, Points
from classification.blocks.encoders import Fisher
from classification.encoding.kmeans import kmeans
from classification.encoding.pca import principal_axes
from classification.encoding.samples import at_least_one_point, drawn, points_per_image
from classification.progress import Progress
from classification.working_set import items_at_once

EM_STEPS = 25
MOST_POINTS = 2**16  # to fit on
VARIANCE_FLOOR = 1e-3  # as a share of the points' mean variance


class Mixture(NamedTuple):
    weights: Tensor  # (gaussians,)
    means: Tensor  # (gaussians, dimensions)
    variances: Tensor  # (gaussians, dimensions)

    def log_density_terms(self) -> Tensor:
        """log wₖN(x | k) up to a constant, as each Gaussian's coefficients of (1, x, x²)."""
        spread = (self.variances.log() + self.means**2 / self.variances).sum(1)
        constant = (self.weights.log() - spread / 2)[:, None]
        return torch.cat([constant, self.means / self.variances, -0.5 / self.variances], dim=1)


def moments(points: Tensor, terms: Tensor) -> Tensor:
    """Σ γₖ(x)·(1, x, x²) over the points, with γ the posteriors: (gaussians, 1 + 2·dimensions)."""
    total = torch.zeros_like(terms)
    for block in points.split(items_at_once(sum(terms.shape), points.device)):
        powers = torch.cat([block.new_ones(len(block), 1), block, block * block], dim=1)
        total.addmm_((terms @ powers.T).softmax(0), powers)
    return total


def _by_order(moments: Tensor) -> tuple[Tensor, ...]:
    dimensions = moments.shape[-1] // 2
    return moments.split([1, dimensions, dimensions], dim=-1)


def fit_mixture(
    points: Tensor, count: int, generator: torch.Generator, progress: Progress
) -> Mixture:
    """Expectation-maximisation, starting from k-means."""
    spread = points.var(0, correction=0)
    floor = (VARIANCE_FLOOR * spread.mean()).clamp(min=1e-8)
    means = kmeans(points, [torch.arange(len(points), device=points.device)], count, generator)[0]
    mixture = Mixture(means.new_full((count,), 1 / count), means, (spread + floor).expand_as(means))
    for _ in progress.track(range(EM_STEPS)):
        mass, first, second = _by_order(moments(points, mixture.log_density_terms()))
        mass = mass + 1e-3  # a Gaussian that owns no point must not divide by zero
        means = first / mass
        mixture = Mixture(mass[:, 0] / mass.sum(), means, (second / mass - means**2).clamp(floor))
    return mixture


def gradients(moments: Tensor, mixture: Mixture) -> Tensor:
    """The normalised gradients for weights, means and deviations, up to each image's scale.

    From (images, gaussians, 1 + 2·dimensions) to (images, gaussians · (1 + 2·dimensions)).
    """
    mass, first, second = _by_order(moments)
    weights, means, variances = mixture.weights[:, None], mixture.means, mixture.variances
    centred = first - means * mass
    of_weights = (mass - weights * mass.sum(1, keepdim=True)) / weights.sqrt()
    of_means = centred / (weights * variances).sqrt()
    squares = second - means * (first + centred)  # Σ γ·(x − μ)²
    of_deviations = (squares / variances - mass) / (2 * weights).sqrt()
    return torch.cat([part.flatten(1) for part in (of_weights, of_means, of_deviations)], dim=1)


def improved(vectors: Tensor) -> Tensor:
    """Signed square root, then length 1."""
    return functional.normalize(vectors.abs().sqrt_().copysign_(vectors), dim=1)


def fisher_vectors(images: Iterable[Tensor], mixture: Mixture) -> Tensor:
    """One row for each image's (points, dimensions)."""
    terms = mixture.log_density_terms()
    return improved(gradients(torch.stack([moments(own, terms) for own in images]), mixture))


class FisherVectors(LocalEncoder[Fisher]):
    centre_: Tensor
    axes_: Tensor
    weights_: Tensor
    means_: Tensor
    variances_: Tensor

    def fit(self, sample: Points) -> Self:
        generator = torch.Generator().manual_seed(self.seed)
        values = drawn(at_least_one_point(sample).values, MOST_POINTS, generator)
        self.centre_, self.axes_ = principal_axes(values, self.spec.dimensions)
        self.weights_, self.means_, self.variances_ = fit_mixture(
            self._reduced(values), self.spec.gaussians, generator, self.runtime.progress
        )
        return self

    def transform(self, points: Points) -> Tensor:
        mixture = Mixture(self.weights_, self.means_, self.variances_)
        images = points.values.split(points_per_image(points))
        return fisher_vectors(map(self._reduced, images), mixture)

    def _reduced(self, values: Tensor) -> Tensor:
        return (values - self.centre_) @ self.axes_
