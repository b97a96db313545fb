"""What the pages show of a version: its groups and its cover images."""

from collections import defaultdict
from dataclasses import dataclass, field

from classification.data.grouping import FOUND
from webapp.datasets.models import DatasetVersion, Image

MOST_SHOWN = 16  # images of one group


@dataclass
class Group:
    name: str
    files: set[tuple[str, str]] = field(default_factory=set)  # each one's digest and name
    labels: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by `twins`
    parts: set[str] = field(default_factory=set)
    images: list[Image] = field(default_factory=list)

    @property
    def conflicting(self) -> bool:
        """One house has several rooms, but one photo should not have several labels."""
        return any(len(labels) > 1 for twins, labels in self.labels.items() if twins)

    @property
    def leaking(self) -> bool:
        return "test" in self.parts and len(self.parts) > 1

    @property
    def title(self) -> str:
        if not self.name.startswith(FOUND):
            return self.name
        identical = len({digest for digest, _ in self.files}) == 1
        return "Identical files" if identical else "Copies or repeat shots"


def groups(version: DatasetVersion) -> list[Group]:
    """Those of several files: conflicting labels first, then leaks, then the largest."""
    found: dict[str, Group] = {}
    rows = version.images.exclude(group="").values_list(
        "group", "file", "name", "twins", "label", "part"
    )
    for name, digest, file, twins, label, part in rows:
        group = found.get(name) or found.setdefault(name, Group(name))
        group.files.add((digest, file))
        group.labels[twins].add(label)
        group.parts.add(part)
    several = (group for group in found.values() if len(group.files) > 1)
    return sorted(several, key=lambda g: (not g.conflicting, not g.leaking, -len(g.files), g.name))


def fill(version: DatasetVersion, shown: list[Group]) -> None:
    """Give each group its first images, twins next to each other."""
    by_name = {group.name: group for group in shown}
    images = version.images.filter(group__in=by_name).order_by("-twins", "name", "pk")
    for image in images.iterator():
        if len(by_name[image.group].images) < MOST_SHOWN:
            by_name[image.group].images.append(image)


def covers(version: DatasetVersion, count: int = 4) -> list[Image]:
    """An image of each of the first classes."""
    firsts = (version.images.filter(label=label).first() for label in version.classes[:count])
    return list(filter(None, firsts))
