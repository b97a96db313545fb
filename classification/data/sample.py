"""One labelled image, as every other part of the library sees it."""

from typing import Literal, NamedTuple

Part = Literal["train", "validation", "test", ""]
Box = tuple[int, int, int, int]  # left, top, right, bottom, in pixels of the upright image


class Sample(NamedTuple):
    name: str  # the user's name for the file; only ever data
    path: str  # absolute, or relative to the installation's home
    digest: str  # SHA-256 of the file
    label: str = ""
    group: str = ""  # samples that share a group stay on one side of a split; "" stands alone
    part: Part = ""  # where the data's own split puts it
    tile: Box | None = None
    twins: str = ""  # shared by near copies: they stay together even if their group is divided

    @property
    def key(self) -> str:
        """Identifies the pixels. Tiles of one file sort next to each other."""
        return self.digest if self.tile is None else "-".join([self.digest, *map(str, self.tile)])
