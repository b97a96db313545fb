"""Packs what this version stores, for every later one to open: python -m tests.stored.write

Run it once for each release that stores something new, and never change an earlier archive.
"""

import json
import os
import shutil
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import classification
from tests.pictures import PATTERNS, picture, write_classes
from tests.recipes import every_block, recipe_around
from tests.stored.reading import answers, in_float32, pages
from tests.tiny_networks import stand_in_for_the_hub
from webapp.serve import setup

KEPT = ("images", "models", "results")


def write_models(images, folder):
    for name, entry in every_block().items():
        run = classification.train(images, recipe_around(entry), split="all", device="cpu")
        run.model.save(folder / "models" / f"{name}.sightbench", with_weights=True)


def write_installation(images, target):
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection

    from classification.evaluation.sweeps import expand
    from classification.recipe_files import load_recipe
    from tests.webapp.datasets.helpers import make_dataset
    from webapp.accounts.models import User
    from webapp.classifiers import batches
    from webapp.classifiers import services as classifiers
    from webapp.datasets import editing
    from webapp.experiments import services
    from webapp.experiments.models import FeatureConfig, Sweep
    from webapp.jobs.models import Worker
    from webapp.jobs.running import run_ready

    call_command("migrate", verbosity=0)
    owner, recipe = User.objects.create_superuser("admin"), load_recipe("texture")
    dataset = make_dataset(images, owner)
    editing.rename_classes(dataset, ["spots"], "点", user=owner)
    features = recipe.features.model_dump(mode="json")
    FeatureConfig.objects.create(name="textures", features=features, owner=owner)
    proposals = expand({"texture": recipe}, {"neighbours": [1, 3]})
    sweep = Sweep(name="neighbours", owner=owner)
    services.submit_sweep(sweep, versions=[dataset.current], proposals=proposals)
    worker = Worker.objects.create(name="inline", host="test", queue="compute")
    run_ready(worker.name, "cpu")
    model = sweep.experiments.first().model
    classifiers.set_review(model, threshold=0.8, good_classes=["down"])
    batches.start_dataset(model, dataset.current, owner=owner)
    run_ready(worker.name, "cpu")
    worker.delete()

    for name in KEPT:
        shutil.copytree(settings.HOME / name, target / name)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(target / "sightbench.sqlite3")])


def main():
    with TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        scratch, packed = Path(name), Path(name, "packed")
        os.environ["SIGHTBENCH_HOME"] = str(scratch / "home")
        setup()
        stand_in_for_the_hub(scratch / "hub", patch)
        images = write_classes(scratch / "patterns", 5, size=(48, 48))
        (packed / "asked").mkdir(parents=True)
        for pattern in PATTERNS:
            picture(pattern, 100, colour=True).save(packed / "asked" / f"{pattern}.png")
        with in_float32():
            write_models(images, packed)
            write_installation(images, packed / "home")
            models = {path.name: answers(path, packed) for path in packed.glob("models/*")}
        (packed / "expected.json").write_text(json.dumps({"models": models, "site": pages()}))
        shutil.make_archive(str(Path(__file__).with_name(version("sightbench"))), "zip", packed)


if __name__ == "__main__":
    main()
