import pytest
from django.urls import reverse

from tests.webapp.datasets.helpers import make_dataset
from tests.webapp.models import upload
from webapp.classifiers import asking


@pytest.fixture
def dataset(image_folder, member):
    return make_dataset(image_folder, member)


@pytest.fixture
def correct(client_of, model, member, dataset, classify_worker):
    (prediction,) = asking.classify(model, [upload("across")], owner=member)
    url = reverse("classifiers:correct", args=[prediction.pk])
    return lambda user, label: client_of(user).post(url, {"label": label, "dataset": dataset.pk})


def test_a_corrected_image_joins_the_data_set(correct, dataset, member):
    assert "It is now in" in correct(member, "spots").text
    assert dataset.current.counts == {"across": 12, "down": 12, "spots": 13}


def test_correcting_again_moves_it_and_makes_no_copy(correct, dataset, member):
    for label in ("spots", "zigzag", "zigzag"):
        assert "It is now in" in correct(member, label).text
    assert dataset.current.counts == {"across": 12, "down": 12, "spots": 12, "zigzag": 1}
    assert dataset.current.number == 3


def test_only_the_owner_of_the_data_set_adds_to_it(correct, dataset, teammate):
    assert "you own none" in correct(teammate, "spots").text
    assert dataset.current.number == 1
