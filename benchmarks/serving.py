"""How long a served model takes to answer: alone, beside a training job, and to 20 clients.

It starts an installation of its own for each broker, and exits with status 1 if a request fails
or gets a wrong answer. A missed time is reported, but is no failure.
"""

import argparse
import io
import shutil
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.client import Client, serving
from benchmarks.rows import print_head, print_row
from classification.data.listing import image_files
from tests.live.servers import wait_for
from tests.pictures import write_classes

OVERHEAD = {"embedded": 0.150, "redis": 0.050}  # seconds that may be added to the model's own
BESIDE_TRAINING = 2  # seconds
CLIENTS, ROUNDS = 20, 5
REQUESTS = 60
TRAINING_IMAGES = 120
ENDLESS = {"recipe": "cnn7", "settings": {"epochs": 1000, "patience": 1000}}


def train(client: Client, images: list[Path], recipe: str) -> Any:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for image in images:
            archive.write(image, f"{image.parent.name}/{image.name}")
    upload = client.upload("uploads", file=("images.zip", content.getvalue()))
    dataset = client.finished(f"uploads/{upload['id']}")["dataset_id"]
    run = client.post("experiments", dataset_id=dataset, recipe=recipe, split="holdout:0.2")
    return client.finished(f"experiments/{run['id']}")


def alone(client: Client, model: int, images: list[Path], broker: str) -> None:
    client.classify(model, images[0])  # loads the model
    timings = []
    for number, image in enumerate(islice(cycle(images), REQUESTS)):
        time.sleep(0.05 + number / 1000)  # or every request would meet a poll at the same phase
        timings.append(client.classify(model, image))
    whole, own = median(s for s, _ in timings), median(a["seconds"] for _, a in timings)
    detail = f"median {ms(whole)}, of which the model {ms(own)}"
    report(broker, "added to the model's own time", whole - own, OVERHEAD[broker], detail)


def together(client: Client, model: int, images: list[Path], broker: str) -> bool:
    """Whether each client always got what its image gets when it is sent alone."""
    expected = {image: client.classify(model, image)[1]["probabilities"] for image in images}
    assert len(set(map(str, expected.values()))) == CLIENTS, "the images must differ"

    def ask(image: Path) -> list[tuple[float, bool]]:
        timings = [client.classify(model, image) for _ in range(ROUNDS)]
        return [(s, answer["probabilities"] == expected[image]) for s, answer in timings]

    with ThreadPoolExecutor(CLIENTS) as pool:
        seconds, right = zip(*(one for own in pool.map(ask, images) for one in own), strict=True)
    outcome = f"0 failed, {right.count(False)} mixed up", f"none, {verdict(all(right))}"
    detail = f"{len(right)} requests, median {ms(median(seconds))}, slowest {ms(max(seconds))}"
    print_row(broker, f"{CLIENTS} clients at once", *outcome, detail)
    return all(right)


def beside_training(client: Client, run: Any, images: list[Path], broker: str) -> None:
    path = (
        f"experiments/{client.post('experiments', dataset_id=run['dataset_id'], **ENDLESS)['id']}"
    )

    def is_training() -> bool:
        jobs = client.get(f"{path}/jobs")["items"]
        return any(job["state"] == "running" and job["progress"] > 0 for job in jobs)

    wait_for(is_training, "a network to train")
    seconds = [client.classify(run["model_id"], image)[0] for image in images]
    assert is_training(), "the training ended too soon"
    client.post(f"{path}/cancel")
    detail = f"median {ms(median(seconds))}"
    report(broker, "slowest beside a training job", max(seconds), BESIDE_TRAINING, detail)


def report(broker: str, measure: str, seconds: float, limit: float, detail: str) -> None:
    print_row(broker, measure, ms(seconds), f"{ms(limit)}, {verdict(seconds <= limit)}", detail)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.0f} ms"


def measure(images: list[Path], recipe: str, broker: str) -> bool:
    training = images[:: max(1, len(images) // TRAINING_IMAGES)]
    asked = images[1 :: len(images) // CLIENTS][:CLIENTS]
    with serving(broker) as client:
        run = train(client, training, recipe)
        alone(client, run["model_id"], asked, broker)
        agreed = together(client, run["model_id"], asked, broker)
        beside_training(client, run, asked, broker)
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.serving", description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="class folders; default: generated")
    parser.add_argument("--recipe", default="quick", help="a preset")
    parser.add_argument("--broker", action="append", choices=OVERHEAD, help="default: both")
    options = parser.parse_args()
    brokers = options.broker or list(OVERHEAD)
    if "redis" in brokers and not shutil.which("redis-server"):
        parser.error("redis-server is not on the PATH; pass --broker embedded")
    print_head("broker", "measure", "result", "limit", "detail")
    with TemporaryDirectory() as folder:
        images = image_files([options.data or write_classes(Path(folder), size=(256, 256))])
        agreed = [measure(images, options.recipe, broker) for broker in brokers]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
