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


Exhibit = Table | Curves
