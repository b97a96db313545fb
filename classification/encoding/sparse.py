"""Sparse codes over a learnt dictionary, max-pooled in a spatial pyramid (Xiong et al.'s MSD)."""

from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from classification.base import LocalEncoder, Points
from classification.blocks.encoders import SparseCodes
from classification.devices import fast_dtype
from classification.encoding.grid import members
from classification.encoding.samples import at_least_one_point, drawn, points_per_image
from classification.progress import Progress
from classification.working_set import items_at_once

MOST_STEPS = 400  # unlike atoms need about 8, a thousand similar ones about 60
STEPS_A_CHECK = 4
TOLERANCE = 5e-4  # of the objective
RELAXATION = 0.9  # ½ is plain ADMM; nearer 1 converges in fewer steps
LEARNING_STEPS = 40
POINTS_A_STEP = 2048
MEMORY = 0.8  # the weight that earlier batches keep at each step of dictionary learning


class Lasso:
    """Minimises ‖x − Bc‖² + λ‖c‖₁ for many x at once, by Douglas-Rachford splitting (ADMM).

    Each step solves the quadratic term exactly, so similar atoms do not slow it as they do FISTA.
    """

    def __init__(self, atoms: Tensor, penalty: float) -> None:
        """`atoms` is Bᵀ, (atoms, dimensions)."""
        rho = 0.4 + 7 * penalty  # converged soonest on V1, SIFT and network maps
        identity = torch.eye(len(atoms), device=atoms.device)
        inverse = torch.linalg.inv(atoms @ atoms.T + rho * identity)
        dtype = fast_dtype(atoms.device)
        self.atoms, self.penalty = atoms.to(dtype), penalty
        self.threshold = penalty / 2 / rho
        self.reflection = (2 * rho * inverse - identity).to(dtype)
        self.projection = (2 * atoms.T @ inverse).to(dtype)

    def codes(self, points: Tensor) -> Tensor:
        """From (points, dimensions) to (points, atoms)."""
        blocks = points.split(items_at_once(len(self.reflection), points.device))
        return torch.cat([self._solve(block) for block in blocks]).float()

    def _solve(self, points: Tensor) -> Tensor:
        pull = points.to(self.projection.dtype) @ self.projection
        state = pull * RELAXATION
        allowed = TOLERANCE * self.penalty * points.square().sum()  # a unit x costs about λ or more
        for step in range(1, MOST_STEPS + 1):
            # Reflect through the proximal map of the L1 term, then through the quadratic's.
            mirrored = torch.sub(state, state.clamp(-self.threshold, self.threshold), alpha=2)
            target = torch.addmm(pull, mirrored, self.reflection)
            if step % STEPS_A_CHECK == 0 and self._excess(target - state) <= allowed:
                break
            state.lerp_(target, RELAXATION)
        return state - state.clamp(-self.threshold, self.threshold)

    def _excess(self, move: Tensor) -> Tensor:
        """About how far the objective is above its minimum.

        The two terms' codes differ by half the move; this is how much their reconstructions do.
        """
        return (move @ self.atoms).float().square().sum() / 4


def learn_dictionary(
    points: Tensor, count: int, penalty: float, generator: torch.Generator, progress: Progress
) -> Tensor:
    """Unit atoms, (count, dimensions): code a batch, refit the atoms by least squares, repeat."""
    noise = torch.randn(count, points.shape[1], generator=generator).to(points.device)
    atoms = 0.01 * functional.normalize(noise)  # sets equal points apart, and stands in for none
    examples = drawn(points, count, generator)
    atoms[: len(examples)] += examples
    atoms = functional.normalize(atoms)
    identity = torch.eye(count, device=points.device)
    usage, targets = torch.zeros_like(identity), torch.zeros_like(atoms)
    for _ in progress.track(range(LEARNING_STEPS)):
        batch = drawn(points, POINTS_A_STEP, generator)
        codes = Lasso(atoms, penalty).codes(batch)
        usage.addmm_(codes.T, codes, beta=MEMORY)
        targets.addmm_(codes.T, batch, beta=MEMORY)
        # The small pull towards the present atoms keeps unused ones as they are.
        refitted = torch.linalg.solve(usage + 0.01 * identity, targets + 0.01 * atoms)
        atoms = functional.normalize(refitted)
    return atoms


class PooledSparseCodes(LocalEncoder[SparseCodes]):
    atoms_: Tensor  # (atoms, dimensions)

    def fit(self, sample: Points) -> Self:
        self.atoms_ = learn_dictionary(
            functional.normalize(at_least_one_point(sample).values),
            self.spec.atoms,
            self.spec.penalty,
            torch.Generator().manual_seed(self.seed),
            self.runtime.progress,
        )
        vars(self).pop("lasso", None)
        return self

    @cached_property
    def lasso(self) -> Lasso:
        return Lasso(self.atoms_, self.spec.penalty)

    def transform(self, points: Points) -> Tensor:
        counts = points_per_image(points)
        pooled = map(self._pooled, points.values.split(counts), points.positions.split(counts))
        return functional.normalize(torch.stack([*pooled]).flatten(1))

    def _pooled(self, values: Tensor, positions: Tensor) -> Tensor:
        """Each atom's largest |c| in each cell of one image: (cells, atoms)."""
        pooled = values.new_zeros(self.spec.n_cells, self.spec.atoms)
        size = items_at_once(self.spec.atoms, self.device)
        for block, places in zip(values.split(size), positions.split(size), strict=True):
            strengths = self.lasso.codes(functional.normalize(block)).abs_()
            for largest, rows in zip(pooled, members(self.spec, places), strict=True):
                if len(rows):
                    largest.clamp_(min=strengths.index_select(0, rows).amax(0))
        return pooled
