"""Cutting images into square tiles."""

from classification.data.sample import Box
from classification.errors import InputError

SMALLEST_TILE = 8  # pixels


def check_tile(size: int | None) -> None:
    if size is not None and size < SMALLEST_TILE:
        raise InputError(f"A tile must be at least {SMALLEST_TILE} pixels wide, not {size}")


def tile_boxes(width: int, height: int, size: int) -> list[Box]:
    """The whole tiles that fit, row by row from the top left; none if the image is smaller."""
    check_tile(size)
    return [
        (left, top, left + size, top + size)
        for top in range(0, height - size + 1, size)
        for left in range(0, width - size + 1, size)
    ]
