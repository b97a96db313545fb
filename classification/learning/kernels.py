"""Comparisons of every row of `a` with every row of `b`, each giving (len(a), len(b))."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from classification.working_set import items_at_once


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Σ (a−b)², as ‖a‖² + ‖b‖² − 2 a·b."""
    same = a is b
    centre = b.mean(0)  # far from the origin, the three terms would cancel each other's digits
    b = b - centre
    a = b if same else a - centre
    distances = torch.addmm(b.square().sum(1), a, b.T, alpha=-2)
    distances.add_(a.square().sum(1, keepdim=True)).clamp_(min=0)
    return distances.fill_diagonal_(0) if same else distances


def chi2_distances(a: Tensor, b: Tensor) -> Tensor:
    """½ Σ (a−b)²/(a+b) with 0/0 = 0, for values that are never negative.

    Computed as ½ Σ (a+b) − 2 Σ 1/(1/a + 1/b), which takes half the operations and in which a zero
    needs no special case.
    """
    inverse_b = b.abs().reciprocal_()  # abs turns −0 into 0
    inverse_a = inverse_b if a is b else a.abs().reciprocal_()
    harmonic = _sum_terms(
        inverse_a, inverse_b, lambda x, y, out: torch.add(x, y, out=out).reciprocal_()
    )
    distances = harmonic.mul_(-2).add_(a.sum(1, keepdim=True) / 2).add_(b.sum(1) / 2).clamp_(min=0)
    return distances.fill_diagonal_(0) if a is b else distances


def intersections(a: Tensor, b: Tensor) -> Tensor:
    """Σ min(a, b)"""
    return _sum_terms(a, b, lambda x, y, out: torch.minimum(x, y, out=out))


def _sum_terms(a: Tensor, b: Tensor, term: Callable[[Tensor, Tensor, Tensor], Tensor]) -> Tensor:
    """Σ term(a, b) over the features, block by block, for a symmetric term."""
    width = a.shape[1]
    pairs = items_at_once(width, a.device)
    height = max(1, min(len(a), math.isqrt(pairs)))
    length = pairs // height
    sums = a.new_empty(len(a), len(b))
    scratch = a.new_empty(height * min(length, len(b)) * width)
    for top in range(0, len(a), height):
        rows = a[top : top + height, None]
        for left in range(top if a is b else 0, len(b), length):
            columns = b[left : left + length]
            shape = (len(rows), len(columns), width)
            block = term(rows, columns, scratch[: math.prod(shape)].view(shape))
            sums[top : top + height, left : left + length] = block.sum(2)
        if a is b:
            sums[top + height :, top : top + height] = sums[top : top + height, top + height :].T
    return sums
