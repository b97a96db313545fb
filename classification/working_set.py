"""How much data to take through a chain of tensor operations at once."""

from collections.abc import Callable

import torch
from torch import Tensor

VALUES_PER_CORE = 2**18  # 1 MB of float32, so that each operation finds its input in the cache
VALUES_PER_GPU = 2**25  # enough that launching an operation costs less than running it
ROWS_AT_ONCE = 2048  # of a feature matrix, which may take a large share of the memory


def items_at_once(values_each: int, device: torch.device) -> int:
    """How many items of this size make one block of work; at least one."""
    values = VALUES_PER_GPU if device.type == "cuda" else VALUES_PER_CORE * torch.get_num_threads()
    return max(1, values // max(1, values_each))


def by_rows(count: int, compute: Callable[[slice], Tensor]) -> Tensor:
    """A matrix of `count` rows, filled block by block so that only it is ever whole."""
    first = compute(slice(ROWS_AT_ONCE))
    if count <= ROWS_AT_ONCE:
        return first
    matrix = first.new_empty(count, *first.shape[1:])
    matrix[:ROWS_AT_ONCE] = first
    for start in range(ROWS_AT_ONCE, count, ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        matrix[rows] = compute(rows)
    return matrix
