"""How much data to take through a chain of tensor operations at once."""

import torch

VALUES_PER_CORE = 2**18  # 1 MB of float32, so that each operation finds its input in the cache
VALUES_PER_GPU = 2**25  # enough that launching an operation costs less than running it


def items_at_once(values_each: int, device: torch.device) -> int:
    """How many items of this size make one block of work; at least one."""
    values = VALUES_PER_GPU if device.type == "cuda" else VALUES_PER_CORE * torch.get_num_threads()
    return max(1, values // max(1, values_each))
