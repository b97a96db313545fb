"""What a fitted block has to show on its model's page."""

from typing import Literal

from pydantic import BaseModel


class Table(BaseModel):
    kind: Literal["table"] = "table"
    title: str
    caption: str = ""
    columns: list[str]
    rows: list[list[str | int | float]]


class Curves(BaseModel):
    kind: Literal["curves"] = "curves"
    title: str
    caption: str = ""
    x_title: str
    y_title: str
    x: list[float]
    lines: dict[str, list[float]]


class Patches(BaseModel):
    """Rows of small squares cut from training images."""

    kind: Literal["patches"] = "patches"
    title: str
    caption: str = ""
    side: float = 0.1  # of a square, as a share of its image's longer side
    rows: dict[str, list[tuple[str, float, float]]]  # `Sample.key`, and the centre as in `Points`


Exhibit = Table | Curves | Patches
