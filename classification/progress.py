"""How long work tells its caller where it stands."""

from collections.abc import Collection, Iterator


class Progress:
    """Ignores every report. A subclass shows them, and may raise from any to cancel the work."""

    def update(self, fraction: float) -> None:
        """The share of the work that is done, from 0 to 1."""

    def log(self, message: str) -> None:
        """A line for the user to read."""

    def epoch(self, measures: dict[str, float]) -> None:
        """The next point of a network's training curves; `measures["epoch"]` counts from 1."""

    def track[T](self, items: Collection[T]) -> Iterator[T]:
        """Yield the items, counting each as an equal share of the work."""
        for done, item in enumerate(items, start=1):
            yield item
            self.update(done / len(items))

    def part(self, start: float, end: float) -> "Progress":
        """A reporter whose whole range is this one's from `start` to `end`."""
        return _Part(self, start, end)


class _Part(Progress):
    def __init__(self, whole: Progress, start: float, end: float) -> None:
        self.whole, self.start, self.end = whole, start, end

    def update(self, fraction: float) -> None:
        self.whole.update(self.start + fraction * (self.end - self.start))

    def log(self, message: str) -> None:
        self.whole.log(message)

    def epoch(self, measures: dict[str, float]) -> None:
        self.whole.epoch(measures)


SILENT = Progress()
