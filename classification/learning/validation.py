"""Which rows a block that reads labels can validate itself on."""

import torch
from torch import Tensor

from classification.base import Fold, Labels
from classification.data.splits import inner_folds


def folds_of(labels: Labels, count: int, seed: int) -> list[Fold]:
    """`inner_folds`, on the labels' device."""
    folds = inner_folds(labels.targets.cpu().numpy(), labels.groups.cpu().numpy(), count, seed)
    device = labels.targets.device
    return [Fold(*(torch.as_tensor(rows, device=device) for rows in fold)) for fold in folds]


def vouched(labels: Labels) -> Tensor:
    """(rows,): whether the row's class has another group, without which it cannot be recognised."""
    classes, _ = torch.stack([labels.targets, labels.groups]).unique(dim=1)
    return classes.bincount()[labels.targets] > 1


def even_sample(labels: Labels, count: int, seed: int) -> Tensor:
    """At most `count` rows, ascending, drawn from each class in turn."""
    targets = labels.targets
    shuffled = torch.randperm(len(targets), generator=torch.Generator().manual_seed(seed))
    rows = shuffled.to(targets.device)
    ordered, order = targets[rows].sort(stable=True)
    places = torch.arange(len(rows), device=rows.device)
    rank_in_class = places - torch.searchsorted(ordered, ordered)
    return rows[order[rank_in_class.argsort(stable=True)[:count]]].sort().values
