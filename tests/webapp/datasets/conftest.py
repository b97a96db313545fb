import pytest

from tests.webapp.datasets.helpers import make_dataset


@pytest.fixture
def dataset(image_folder, member):
    return make_dataset(image_folder, member)
