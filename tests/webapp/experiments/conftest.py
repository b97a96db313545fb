import csv
import io

import pytest

from classification.recipe_files import load_recipe
from tests.pictures import picture
from tests.webapp.datasets.helpers import make_dataset
from webapp.experiments import services


@pytest.fixture
def patterns(image_folder, member):
    """A data set in which three images of spots are labelled as stripes."""
    for seed in range(100, 103):
        picture("spots", seed).save(image_folder / "across" / f"wrong-{seed}.png")
    return make_dataset(image_folder, member)


@pytest.fixture
def start(patterns, member):
    def start(preset="texture", split="kfold:2", **options):
        options = {"recipe": load_recipe(preset), "method": preset, "split": split, **options}
        return services.submit(owner=member, version=patterns.current, **options)

    return start


@pytest.fixture
def finished(start, run_jobs):
    def finished(*arguments, **options):
        experiment = start(*arguments, **options)
        run_jobs()
        experiment.refresh_from_db()
        assert experiment.state == "done", experiment.error
        return experiment

    return finished


@pytest.fixture
def client(client_of, member):
    return client_of(member)


@pytest.fixture
def csv_rows(client):
    def csv_rows(url):
        return list(csv.DictReader(io.StringIO(client.get(url).getvalue().decode("utf-8-sig"))))

    return csv_rows
