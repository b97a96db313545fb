import io
import shutil

import pytest
from django.urls import reverse
from PIL import Image

from classification.data.groups import group_numbers
from classification.data.sources import read_source
from tests.pictures import picture
from tests.webapp.datasets.helpers import make_dataset
from webapp.datasets import editing
from webapp.datasets.views import pages


def test_the_gallery_is_filtered_and_paged(dataset, viewer, client_of, monkeypatch):
    monkeypatch.setattr(pages, "IMAGES_A_PAGE", 5)
    response = client_of(viewer).get(dataset.get_absolute_url(), {"label": "down", "page": 3})
    assert [image.name for image in response.context["page"]] == ["down/8.png", "down/9.png"]
    assert "Relabel" not in response.text


def test_groups_with_conflicting_labels_come_first(image_folder, member, client_of):
    for name in ("a", "b"):
        shutil.copy(image_folder / "across/0.png", image_folder / f"across/{name}.png")
    picture("spots", 4).save(image_folder / "down/stray.jpg")
    dataset = make_dataset(image_folder, member)
    response = client_of(member).get(reverse("datasets:groups", args=[dataset.pk]))
    first, second = response.context["page"]
    assert [image.name for image in first.images] == ["down/stray.jpg", "spots/4.png"]
    assert (first.conflicting, second.conflicting, second.title) == (True, False, "Identical files")


def test_a_class_of_one_image_is_named_on_the_classes_page(dataset, member, client_of):
    editing.relabel(dataset, dataset.current.images.filter(name="down/0.png"), "odd", user=member)
    response = client_of(member).get(reverse("datasets:classes", args=[dataset.pk]))
    assert "Class 'odd' has only one" in response.context["problems"][0]


def test_a_thumbnail_shows_its_tile(image_folder, member, client_of):
    key = make_dataset(image_folder, member, tile=32).current.samples()[0].key
    response = client_of(member).get(reverse("datasets:thumbnail", args=[key]))
    assert Image.open(io.BytesIO(response.content)).size == (32, 32)
    assert client_of(member).get(reverse("datasets:image", args=[key + "9"])).status_code == 404


@pytest.mark.parametrize("tile", [None, 32])
def test_a_download_imports_as_the_same_data(image_folder, member, client_of, tmp_path, tile):
    dataset = make_dataset(image_folder, member, tile=tile)
    editing.rename_classes(dataset, ["down", "spots"], "../a/b", user=member)
    editing.group(dataset, dataset.current.images.filter(name__endswith="/1.png"), user=member)
    response = client_of(member).get(reverse("datasets:download", args=[dataset.pk]))
    (tmp_path / "back.zip").write_bytes(b"".join(response.streaming_content))
    source = read_source(tmp_path / "back.zip")
    assert source.report.classes == dataset.current.counts
    assert len(set(group_numbers(source.samples))) == 34
