"""Finding the image that a table's cell means."""

from collections import defaultdict
from collections.abc import Iterable

from classification.data.listing import IMAGE_SUFFIXES, clean_name


class NameIndex:
    """Matches a name however much of its path is given, with or without its extension."""

    def __init__(self, names: Iterable[str], folder: str) -> None:
        """`folder` is the table's own, ending in "/" unless it is the top."""
        self.exact: dict[str, str] = {}
        self.loose: dict[str, list[str]] = defaultdict(list)
        for name in names:
            self.exact[name.removeprefix(folder)] = name
            parts = _folded(name).split("/")
            for start in range(len(parts)):
                ending = "/".join(parts[start:])
                for spelling in {ending, _stem(ending), _number(_stem(ending))}:
                    self.loose[spelling].append(name)
        self.folders = {name.rpartition("/")[0] for name in self.exact.values()}

    def find(self, cell: str, hints: Iterable[str] = ()) -> list[str]:
        """The images that fit. Of several, those in a folder named like a hint are preferred."""
        cell = clean_name(cell)
        if cell in self.exact:
            return [self.exact[cell]]
        found = self._fitting(_folded(cell))
        for hint in hints:
            if len(found) > 1:
                found = [
                    name for name in found if f"/{hint.casefold()}/" in _folded(f"/{name}")
                ] or found
        return found

    def _fitting(self, cell: str) -> list[str]:
        if found := self.loose.get(cell) or self.loose.get(_number(cell)):
            return found
        # A path from another machine has more folders. Its last must still be the image's,
        # unless all images are together, or train/1.jpg would be taken for test/1.jpg.
        parts = cell.split("/")
        endings = (
            "/".join(parts[start:]) for start in range(1, len(parts) - (len(self.folders) > 1))
        )
        return next(filter(None, map(self.loose.get, endings)), [])


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _stem(name: str) -> str:
    stem, dot, extension = name.rpartition(".")
    return stem if dot + extension in IMAGE_SUFFIXES else name


def _number(name: str) -> str:
    """Spreadsheets turn 007 into 7. The mark keeps this spelling apart from a true `7`."""
    return f"#{name.lstrip('0')}" if name.isdecimal() else name
