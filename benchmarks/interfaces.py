"""Each preset through the library, the command line and the web, from an empty cache.

The images are Scene-15's, turned and inverted to make more, at a size that nothing was tuned on.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import psutil
from PIL import Image, ImageOps

from benchmarks.client import Client, serving
from benchmarks.rows import print_head, print_row
from classification.files import home
from classification.presets import preset_names
from tests.live.installation import COMMAND
from tests.live.servers import wait_for

SIZE = (320, 200)
SPLIT = "holdout:0.2"
FEWEST = 10  # images a class
OTHER_CLASSIFIER = {"classifier": "logistic"}
CACHED = {"extraction", "vocabulary", "encoding"}
INTERFACES = ("library", "command", "web")


def variants(folder: Path, count: int) -> Iterator[tuple[str, bytes]]:
    classes = sorted(folder.iterdir())[: count // FEWEST]
    ranked = sorted((n, p) for each in classes for n, p in enumerate(sorted(each.glob("*.jpg"))))
    for invert, turn, (_, path) in islice(product((0, 1), Image.Transpose, ranked), count):
        image, file = Image.open(path).transpose(turn).resize(SIZE), io.BytesIO()
        (ImageOps.invert(image) if invert else image).save(file, "JPEG", quality=90)
        yield f"{path.parent.name}/{invert}-{turn.name}-{path.name}", file.getvalue()


def measured(work: Callable[[], object]) -> tuple[float, float]:
    """The seconds that it takes, and the most GB that any of our child processes holds."""
    done, sizes = Event(), [0]

    def watch() -> None:
        while not done.wait(0.2):
            with suppress(psutil.Error):
                sizes.extend(p.memory_info().rss for p in psutil.Process().children(recursive=True))

    Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    work()
    done.set()
    return time.perf_counter() - started, max(sizes) / 1e9


def in_one_process(*command: str | Path) -> None:
    with TemporaryDirectory() as folder:
        Path(folder, "pretrained").symlink_to(home() / "pretrained")
        environment = os.environ | {"SIGHTBENCH_HOME": folder}
        subprocess.run(command, env=environment, capture_output=True, check=True)


class Contest:
    def __init__(self, archive: Path, client: Client) -> None:
        self.client, self.folder = client, archive.with_suffix("")
        shutil.unpack_archive(archive, self.folder)
        (client.site.home / "pretrained").symlink_to(home() / "pretrained")
        wait_for(client.site.is_healthy, "the workers")
        self.import_seconds, _ = measured(lambda: self._upload(archive))

    def library(self, recipe: str) -> None:
        code = f"import classification as c, sys; c.train(*sys.argv[1:], split={SPLIT!r}).result"
        in_one_process(sys.executable, "-c", code, self.folder, recipe)

    def command(self, recipe: str) -> None:
        in_one_process(COMMAND, "train", self.folder, "--recipe", recipe, "--split", SPLIT)

    def web(self, recipe: str) -> None:
        shutil.rmtree(self.client.site.home / "cache", ignore_errors=True)
        self._submit(recipe=recipe)

    def repeated_jobs(self, recipe: str) -> int:
        """The costly jobs that the last run on the web needs again under another classifier."""
        jobs = self.client.get(f"{self._submit(recipe=recipe, settings=OTHER_CLASSIFIER)}/jobs")
        return sum(job["kind"] in CACHED for job in jobs["items"])

    def _upload(self, archive: Path) -> None:
        upload = self.client.upload("uploads", file=(archive.name, archive.read_bytes()))
        self.dataset = self.client.finished(f"uploads/{upload['id']}")["dataset_id"]

    def _submit(self, **fields: object) -> str:
        run = self.client.post("experiments", dataset_id=self.dataset, split=SPLIT, **fields)
        self.client.finished(path := f"experiments/{run['id']}")
        return path


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.interfaces", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with scene15")
    parser.add_argument("--images", type=int, default=50)
    parser.add_argument("--recipe", action="append", help="default: every preset")
    parser.add_argument("--through", action="append", choices=INTERFACES, help="default: all")
    parser.add_argument("--no-rerun", action="store_true", help="skip the second classifier")
    options = parser.parse_args()
    interfaces = options.through or INTERFACES
    (home() / "pretrained").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch, serving("embedded") as client:
        with zipfile.ZipFile(archive := Path(scratch, "images.zip"), "w") as packed:
            for name, content in variants(options.data / "scene15", options.images):
                packed.writestr(name, content)
        contest = Contest(archive, client)
        print(f"{options.images:,} images. The web imports them once, in ", end="")
        print(f"{contest.import_seconds:.1f} s; the others read them on every run.\n")
        print_head("preset", *(f"{name}, s" for name in interfaces), "peak, GB", "jobs repeated")
        for recipe in options.recipe or preset_names():
            runs = [measured(partial(getattr(contest, name), recipe)) for name in interfaces]
            reruns = "web" in interfaces and recipe != "auto" and not options.no_rerun
            print_row(
                recipe,
                *(f"{seconds:.1f}" for seconds, _ in runs),
                f"{max(peak for _, peak in runs):.1f}",
                str(contest.repeated_jobs(recipe)) if reruns else "",
            )


if __name__ == "__main__":
    main()
