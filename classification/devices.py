"""Which device to compute on, and in what precision."""

from functools import cache

import torch

from classification.errors import InputError


def choose_device(name: str | None = None) -> str:
    """The named device if it exists; by default the first GPU, or else the CPU."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if name is None:
        return gpus[0] if gpus else "cpu"
    name = "cuda:0" if name == "cuda" else name
    if name not in ("cpu", *gpus):
        raise InputError(f"there is no device {name!r} here; choose {', '.join(['cpu', *gpus])}")
    return name


def describe_device(name: str) -> str:
    if name != "cpu":
        return torch.cuda.get_device_name(name)
    threads = torch.get_num_threads()
    return f"CPU, {threads} thread{'s' if threads > 1 else ''}"


@cache
def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; elsewhere it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    """Mixed precision where it is faster."""
    return torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) != torch.float32)
