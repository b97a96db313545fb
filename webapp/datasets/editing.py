"""Changes to a data set's images. Each makes a new version, or raises InputError."""

import secrets
from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet

from classification.data.labelling import clean_label
from classification.data.sample import Part
from classification.data.wording import counted, listed
from classification.errors import InputError
from webapp.accounts.models import User
from webapp.datasets.models import Dataset, DatasetVersion, Image
from webapp.datasets.versions import commit, locked

Images = QuerySet[Image]


def relabel(dataset: Dataset, images: Images, label: str, *, user: User) -> DatasetVersion:
    label = class_name(label)
    return _change(dataset, images, user, "Relabelled", f" as {label!r}", label=label)


def move(dataset: Dataset, images: Images, part: Part, *, user: User) -> DatasetVersion:
    """Put the images in a part of the data's own split."""
    where = f" to the {part} part" if part else " out of the given split"
    return _change(dataset, images, user, "Moved", where, part=part)


def group(dataset: Dataset, images: Images, name: str = "", *, user: User) -> DatasetVersion:
    """Make one group of the images and of all that are grouped with any of them already."""
    name = clean_label(name) or f"group {secrets.token_hex(4)}"
    mates = Q(group__in=images.exclude(group="").values("group"), removed_in=None)
    joined = dataset.images.filter(Q(pk__in=images.values("pk")) | mates)
    return _change(dataset, joined, user, "Grouped", f" as {name!r}", group=name)


def ungroup(dataset: Dataset, images: Images, *, user: User) -> DatasetVersion:
    """Identical files and the tiles of a photo stay on one side of a split all the same."""
    return _change(dataset, images, user, "Ungrouped", "", group="", twins="")


def remove(dataset: Dataset, images: Images, *, user: User) -> DatasetVersion:
    with locked(dataset):
        ids = [image.pk for image in _current(dataset, images)]
        summary = f"Removed {counted(len(ids), 'image')}"
        return commit(dataset, retired=ids, summary=summary, user=user)


def rename_classes(
    dataset: Dataset, classes: Collection[str], name: str, *, user: User
) -> DatasetVersion:
    """Give the classes one name. That merges them, also with a class that has it already."""
    name = class_name(name)
    images = dataset.current.images.filter(label__in=classes)
    detail = f" from {listed(sorted(set(classes) - {name}))} to {name!r}"
    return _change(dataset, images, user, "Relabelled", detail, label=name)


def restore(version: DatasetVersion, *, user: User) -> DatasetVersion:
    """Undo everything since that version, by a new one that equals it."""
    dataset = version.dataset
    with locked(dataset):
        later = dataset.current.images.filter(added_in__gt=version.number)
        return commit(
            dataset,
            retired=list(later.values_list("pk", flat=True)),
            added=[image.sample() for image in version.images.exclude(removed_in=None)],
            summary=f"Restored version {version.number}",
            user=user,
        )


def class_name(text: str) -> str:
    if not (name := clean_label(text)):
        raise InputError("Give the class a name")
    return name


def _current(dataset: Dataset, images: Images) -> list[Image]:
    rows = list(images.filter(dataset=dataset))
    if not rows:
        raise InputError("Select some images first")
    if any(row.removed_in for row in rows):
        raise InputError("Some of these images have changed in a later version: select them again")
    return rows


def _change(
    dataset: Dataset, images: Images, user: User, verb: str, detail: str, **fields: Any
) -> DatasetVersion:
    with locked(dataset):
        before = {image.pk: image.sample() for image in _current(dataset, images)}
        after = {pk: new for pk, old in before.items() if (new := old._replace(**fields)) != old}
        if not after:
            raise InputError("That would change nothing")
        summary = f"{verb} {counted(len(after), 'image')}{detail}"
        added = list(after.values())
        return commit(dataset, retired=list(after), added=added, summary=summary, user=user)
