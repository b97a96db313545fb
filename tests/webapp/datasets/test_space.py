import os

from django.urls import reverse

from tests.pictures import write_classes
from tests.webapp.datasets.helpers import import_zip, make_dataset
from webapp.datasets import editing, space
from webapp.datasets.models import Dataset, Upload
from webapp.experiments.models import Experiment


def stored(home):
    return len(list(home.glob("images/*/*")))


def experiment_on(version):
    return Experiment.objects.create(name="First try", version=version, recipe={}, state="done")


def test_deleting_keeps_the_files_that_others_share(dataset, image_folder, member, home):
    larger = make_dataset(write_classes(image_folder, 1, first_seed=12), member)
    own = sum(path.stat().st_size for path in image_folder.glob("*/12.png"))
    assert space.dependents(larger).freed == own
    space.delete(larger)
    assert stored(home) == 36
    space.delete(dataset)
    assert stored(home) == 0


def test_deleting_first_says_what_depends_on_it_and_keeps_that(dataset, member, client_of):
    experiment, url = experiment_on(dataset.current), reverse("datasets:delete", args=[dataset.pk])
    assert "First try" in client_of(member).get(url).text
    client_of(member).post(url)
    experiment.refresh_from_db()
    assert (Dataset.objects.count(), experiment.version) == (0, None)


def test_the_admin_deletes_through_the_same_service(dataset, admin, client_of, home):
    experiment_on(dataset.current)
    url = reverse("admin:datasets_dataset_delete", args=[dataset.pk])
    assert "First try keeps its scores" in client_of(admin).get(url).text
    client_of(admin).post(url, {"post": "yes"})
    assert (Dataset.objects.count(), stored(home)) == (0, 0)


def test_forgetting_old_versions_spares_those_of_experiments(dataset, member, home):
    def remove(label):
        return editing.remove(dataset, dataset.current.images.filter(label=label), user=member)

    used = experiment_on(remove("down")).version
    before = used.samples()
    remove("spots")
    assert space.forget_old_versions(Dataset.objects.all()) > 0
    assert [version.number for version in dataset.versions.all()] == [3, 2]
    assert (used.samples(), stored(home)) == (before, 24)


def test_leftovers_of_a_failed_import_are_reclaimed(dataset, tmp_path, admin, client_of, home):
    (tmp_path / "empty").mkdir()
    import_zip(tmp_path / "empty", admin)
    page = client_of(admin).post(reverse("datasets:reclaim"), {"what": "leftovers"}, follow=True)
    assert "Freed" in page.text
    assert (Upload.objects.count(), list(home.glob("uploads/*")), stored(home)) == (1, [], 36)


def test_only_half_written_files_without_an_owner_are_reclaimed(db, home):
    old = [home / ".export.partial" / "model", home / "results" / ".1.partial"]
    for path in [*old, fresh := home / "results" / ".2.partial"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"12345")
    for path in (old[0].parent, old[1]):
        os.utime(path, (0, 0))
    assert space.remove_leftovers() == 10
    assert list(home.rglob("*.partial")) == [fresh]


def test_clearing_the_cache_keeps_the_images(dataset, admin, client_of, home):
    client = client_of(admin)
    client.get(reverse("datasets:thumbnail", args=[dataset.current.samples()[0].key]))
    assert space.usage()["Cache"] > 0
    client.post(reverse("datasets:reclaim"), {"what": "cache"})
    assert (space.usage()["Cache"], stored(home)) == (0, 36)
