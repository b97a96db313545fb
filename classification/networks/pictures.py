"""Training images, decoded once."""

import tempfile
from pathlib import Path

import torch
from PIL.Image import Image
from torch import Tensor


class Pictures:
    """Square RGB images as bytes in a temporary file, so that memory does not grow with them.

    The operating system keeps as much of the file in memory as it can spare. A memory map would
    count all of that against the process.
    """

    def __init__(self, size: int, folder: Path) -> None:
        self.shape = (size, size, 3)
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (see `close`)

    def add(self, image: Image) -> None:
        self.file.write(image.tobytes())

    def read(self, rows: Tensor, device: torch.device) -> Tensor:
        """RGB from 0 to 1: (rows, 3, size, size)."""
        pixels = torch.empty((len(rows), *self.shape), dtype=torch.uint8)
        for row, picture in zip(rows.tolist(), pixels.numpy(), strict=True):
            self.file.seek(row * picture.nbytes)
            self.file.readinto(picture.data)
        return pixels.to(device).permute(0, 3, 1, 2).float().div_(255)

    def close(self) -> None:
        self.file.close()
