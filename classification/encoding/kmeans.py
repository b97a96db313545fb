"""k-means for many sets of points at once."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from classification.progress import SILENT, Progress
from classification.working_set import items_at_once

# Lloyd's iterations, and the share of the points that each uses. Early ones only move centres
# roughly, for which a fraction of the points is as good as all.
SCHEDULE = (1 / 4,) * 4 + (1 / 2,) * 4 + (1,) * 6
OVERSHOOT = 1.8  # centres creep the same way for many steps, so longer moves halve the number
POINTS_A_CENTRE = 32  # the fewest to use, where there are as many
SEEDS_A_CENTRE = 8  # candidates for k-means++


def nearest(points: Tensor, centres: Tensor) -> Tensor:
    """The index of each point's nearest centre, the first of equals."""
    bias = centres.square().sum(1, keepdim=True) / -2  # argmin ‖x − c‖² = argmax x·c − ‖c‖²/2
    indices = points.new_empty(len(points), dtype=torch.long)
    block = items_at_once(len(centres), points.device)
    for start in range(0, len(points), block):
        scores = torch.addmm(bias, centres, points[start : start + block].T)
        indices[start : start + block] = _argmax_of_columns(scores)
    return indices


def _argmax_of_columns(scores: Tensor) -> Tensor:
    """`scores.argmax(0)`, ten times sooner: torch vectorises pooling, but not argmax."""
    image = scores[None, :, None, :].permute(0, 3, 1, 2)
    return functional.max_pool2d(image, (len(scores), 1), return_indices=True)[1].flatten()


def plus_plus_seeds(candidates: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """k-means++, from (sets, candidates, dimensions) to (sets, count, dimensions)."""
    n_sets, n_candidates, _ = candidates.shape
    sets = torch.arange(n_sets, device=candidates.device)
    lengths = candidates.square().sum(-1)
    columns = candidates.mT.contiguous()
    distances = torch.full_like(lengths, torch.inf)
    seeds = [candidates[:, 0]]
    for draw in torch.rand(count - 1, n_sets, 1, generator=generator).to(candidates.device):
        last = seeds[-1][:, None]
        to_last = lengths - 2 * (last @ columns)[:, 0] + last.square().sum(-1)
        distances = torch.minimum(distances, to_last.clamp_(min=0))
        odds = distances.cumsum(1)
        chosen = torch.searchsorted(odds, draw * odds[:, -1:])[:, 0].clamp_(max=n_candidates - 1)
        seeds.append(candidates[sets, chosen])
    return torch.stack(seeds, dim=1)


def lloyd_step(points: Tensor, centres: Tensor) -> Tensor:
    """Move each centre to the mean of its points; one without points stays."""
    owners = nearest(points, centres)
    counts = owners.bincount(minlength=len(centres))[:, None]
    # A GPU adds in any order; in double precision that does not reach the float32 result.
    sums = torch.zeros_like(centres, dtype=torch.float64).index_add_(0, owners, points.double())
    return torch.where(counts > 0, (sums / counts).float(), centres)


def kmeans(
    points: Tensor,
    subsets: Sequence[Tensor],
    count: int,
    generator: torch.Generator,
    progress: Progress = SILENT,
) -> Tensor:
    """`count` centres for each non-empty subset of the points' rows: (subsets, count, dimensions).

    A subset with fewer distinct points than that gets repeated centres.
    """
    shuffled = [rows[torch.randperm(len(rows), generator=generator)] for rows in subsets]
    first = torch.arange(min(SEEDS_A_CENTRE * count, max(map(len, subsets))), device=points.device)
    candidates = torch.stack([rows[first % len(rows)] for rows in shuffled])
    centres = plus_plus_seeds(points[candidates], count, generator)
    for index, rows in enumerate(shuffled):
        own = points.index_select(0, rows)
        part = progress.part(index / len(subsets), (index + 1) / len(subsets))
        for share in part.track(SCHEDULE):
            used = max(round(share * len(own)), POINTS_A_CENTRE * count)
            centres[index].lerp_(lloyd_step(own[:used], centres[index]), OVERSHOOT)
        centres[index] = lloyd_step(own, centres[index])
    return centres
