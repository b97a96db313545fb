"""Import speed and memory, gallery speed, and how well repeat shots are found.

    python -m benchmarks.importing DATA [grouping] [import] [scale]

DATA is a folder with scene15 and brodatz. Each import runs the server's own job, in a fresh
process on a fresh installation.
"""

import argparse
import io
import multiprocessing
import os
import resource
import shutil
import statistics
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps

from classification.data.decoding import load
from classification.data.sources import read_source

PARTS = ("grouping", "import", "scale")
SHOTS, LARGE = 500, 45_000  # images


def repeat_shot(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """Exposure from half to double, and a shift of up to 3% each way."""
    right, down = random.uniform(-0.03, 0.03, 2) * image.size
    rows = np.clip(np.arange(image.height) + round(down), 0, image.height - 1)
    columns = np.clip(np.arange(image.width) + round(right), 0, image.width - 1)
    pixels = np.asarray(image)[rows][:, columns] * 2 ** random.uniform(-1, 1)
    return Image.fromarray(
        (pixels + random.normal(0, 2, pixels.shape)).clip(0, 255).astype("uint8")
    )


def measure_grouping(folder: Path) -> None:
    """Adds the shots to the folder."""
    source = read_source(folder)
    report, random = source.report, np.random.default_rng(1)
    print(
        f"{folder.name}: {len(report.identical)} identical sets; {report.n_grouped} of "
        f"{report.n_files} files ({report.n_grouped / report.n_files:.1%}) in {report.n_groups} "
        f"groups, the largest of {max(map(len, report.duplicates), default=0)}"
    )
    chosen = [source.samples[row] for row in random.choice(report.n_files, SHOTS, replace=False)]
    for sample, image in zip(chosen, load(chosen), strict=True):
        repeat_shot(image, random).save(f"{sample.path}.shot.jpg", quality=85)
    groups = {sample.name: sample.group or sample.name for sample in read_source(folder).samples}
    found = sum(groups[sample.name] == groups[f"{sample.name}.shot.jpg"] for sample in chosen)
    print(f"{folder.name}: {found / SHOTS:.1%} of {SHOTS} repeat shots are in their source's group")


def save_tiles(source: Path, folder: Path) -> Path:
    """As files of their own, so that nothing says which photo they come from."""
    samples = read_source(source, tile=128).samples
    for number, (sample, tile) in enumerate(zip(samples, load(samples), strict=True)):
        (folder / sample.label).mkdir(parents=True, exist_ok=True)
        tile.save(folder / sample.label / f"{number}.png", compress_level=1)
    return folder


def variants(folder: Path) -> Iterator[tuple[str, bytes]]:
    """The files, then their turned and inverted forms: as large, and no twins of each other."""
    paths = sorted(folder.glob("*/*.jpg"))
    yield from ((f"{path.parent.name}/{path.name}", path.read_bytes()) for path in paths)
    for inverted in (False, True):
        for turn in Image.Transpose:
            for path in paths:
                image, buffer = Image.open(path).transpose(turn), io.BytesIO()
                (ImageOps.invert(image) if inverted else image).save(buffer, "JPEG", quality=90)
                yield f"{path.parent.name}/{turn.name}-{inverted}-{path.name}", buffer.getvalue()


def import_archive(archive: Path, home: Path) -> float:
    """Returns the seconds from upload to data set."""
    os.environ.update(SIGHTBENCH_HOME=str(home), DJANGO_SETTINGS_MODULE="webapp.settings")
    import django

    django.setup()
    from django.core.files.uploadedfile import UploadedFile
    from django.core.management import call_command
    from django.test import Client

    from webapp.accounts.models import Role, User
    from webapp.datasets.uploads import import_file
    from webapp.jobs.models import Queue, Worker
    from webapp.jobs.running import run_ready

    call_command("migrate", verbosity=0)
    user = User.objects.create_user("admin", None, Role.ADMIN)
    worker = Worker.objects.create(name="benchmark", queue=Queue.IMPORT)
    wall, cpu = time.perf_counter(), time.process_time()
    with archive.open("rb") as file:
        upload = import_file(
            UploadedFile(file, "data.zip", size=archive.stat().st_size), owner=user
        )
    run_ready(worker.name, "cpu")
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    upload.refresh_from_db()
    assert upload.dataset, upload.job and upload.job.error
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000  # Linux counts in kB
    count = upload.dataset.current.n_images
    print(f"{count:,} images: {wall:.1f} s ({cpu:.1f} s of CPU), at most {peak:.0f} MB")

    client = Client(headers={"host": "localhost"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    for page in ("", "?page=9999", "?label=Coast", "?name=image_01", "?grouped=on", "groups/"):
        times = []
        for _ in range(7):
            start = time.perf_counter(), time.process_time()
            assert client.get(upload.dataset.get_absolute_url() + page).status_code == 200
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        shown, used = (1000 * statistics.median(column) for column in zip(*times, strict=True))
        print(f"  page {page or 'one'}: {shown:.0f} ms ({used:.0f} ms of CPU)", flush=True)
    return wall


def measure_import(folder: Path, count: int, scratch: Path) -> float:
    archive = scratch / f"{count}.zip"
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name, content in islice(variants(folder), count):
            target.writestr(name, content)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(import_archive, archive, scratch / f"home-{count}").result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS)
    options = parser.parse_args()
    scenes = options.data / "scene15"
    with TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["SIGHTBENCH_HOME"] = str(scratch / "home")
        if "grouping" in options.parts:
            for path in scenes.glob("*/*.jpg"):
                (copy := scratch / "scene15" / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy / path.name)
            measure_grouping(scratch / "scene15")
            measure_grouping(save_tiles(options.data / "brodatz", scratch / "brodatz-tiles"))
        if "import" in options.parts or "scale" in options.parts:
            small = measure_import(scenes, len(list(scenes.glob("*/*.jpg"))), scratch)
        if "scale" in options.parts:
            print(f"{measure_import(scenes, LARGE, scratch) / small:.1f} times as long")


if __name__ == "__main__":
    main()
