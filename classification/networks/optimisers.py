"""The optimisers, and how their learning rate changes."""

import math
from typing import Any

from torch import optim

from classification.blocks.networks import Trained
from classification.networks.architectures import Net

WARM_UP = 0.1  # share of the training
RPROP_GROWTH = 5  # times the first step; torch's own limit of 50 a step wrecks a deep network


def new_optimiser(net: Net, spec: Trained, body_rate: float) -> optim.Optimizer:
    """The body learns at `body_rate` times the rate of the layers after it."""
    rate = spec.learning_rate
    groups: list[dict[str, Any]] = [
        {"params": [*net.body.parameters()], "lr": rate * body_rate},
        {"params": [*net.added.parameters(), *net.head.parameters()], "lr": rate},
    ]
    if spec.optimiser == "rprop":
        return optim.Rprop(
            [group | {"step_sizes": (1e-7, RPROP_GROWTH * group["lr"])} for group in groups]
        )
    groups = [group | {"peak": group["lr"]} for group in groups]
    if spec.optimiser == "adamw":
        return optim.AdamW(groups, weight_decay=spec.weight_decay, fused=True)
    return optim.SGD(groups, momentum=spec.momentum, weight_decay=spec.weight_decay)


def set_rates(optimiser: optim.Optimizer, done: float) -> None:
    """Rise in a line, then fall along a cosine. Rprop has no peak: it sizes its own steps."""
    share = min(done / WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2
    for group in optimiser.param_groups:
        if "peak" in group:
            group["lr"] = share * group["peak"]
