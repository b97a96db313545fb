from dataclasses import replace
from itertools import count

import pytest

from classification.progress import SILENT
from tests.tiny_networks import samples_in, write_resnet


@pytest.fixture(scope="session")
def resnet(tmp_path_factory):
    return write_resnet(tmp_path_factory.mktemp("hub") / "resnet")


@pytest.fixture
def samples(image_folder):
    return samples_in(image_folder)


@pytest.fixture
def fit(runtime, samples, resnet, tmp_path):
    """Trains a spec on 18 generated images, and validates it on 9 others."""
    numbers = count()

    def fitted(spec, *, train=None, valid=None, seed=0, progress=SILENT, name=None, weights=resnet):
        network = spec.build(replace(runtime, progress=progress), seed)
        network.weights = weights
        return network.fit(
            samples[::2] if train is None else train,
            samples[1::4] if valid is None else valid,
            checkpoint=tmp_path / "checkpoints" / (name or str(next(numbers))),
        )

    return fitted
