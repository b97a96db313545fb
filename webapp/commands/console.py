"""What the commands share: reading DATA, and showing progress on standard error."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from classification.data.sample import Sample
from classification.data.sources import Source, read_source
from classification.progress import Progress
from classification.store import Store


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


class Bar(Progress):
    def __init__(self, bar: tqdm) -> None:
        self.bar = bar

    def update(self, fraction: float) -> None:
        self.bar.update(min(fraction, 1) - self.bar.n)

    def log(self, message: str) -> None:
        say(f"  {message}")


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar on a terminal, and one line anywhere else."""
    layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(desc=title, total=1, bar_format=layout, leave=False, disable=None) as bar:
        if bar.disable:
            say(title)
        yield Bar(bar)


def read_data(options: Namespace) -> Source:
    classes = options.classes and [name.strip() for name in options.classes.split(",")]
    with progress_bar("Read the images") as progress:
        return read_source(
            options.data,
            tile=options.tile,
            classes=classes,
            pattern=options.pattern,
            subfolders=options.subfolders,
            progress=progress,
        )


def read_samples(options: Namespace) -> list[Sample]:
    Store().tidy()
    source = read_data(options)
    for note in source.report.notes:
        say(note)
    return source.samples
