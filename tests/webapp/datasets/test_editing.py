import pytest
from django.urls import reverse

from classification.data.splits import Split, divide
from classification.errors import InputError
from webapp.datasets import editing


def named(dataset, *names):
    return dataset.current.images.filter(name__in=names)


@pytest.fixture
def edit(dataset, member, client_of):
    def post(query="", **fields):
        url = f"{reverse('datasets:edit', args=[dataset.pk])}?{query}"
        return client_of(member).post(url, fields, follow=True)

    return post


def test_an_edit_makes_a_version_and_leaves_the_old_one_alone(dataset, edit):
    first = dataset.current
    before = first.samples()
    ids = [image.pk for image in named(dataset, "down/0.png", "down/1.png")]
    page = edit(action="relabel", text=" new  class ", image=ids)
    assert "Relabelled 2 images" in page.text
    assert dataset.current.counts == {"across": 12, "down": 10, "new class": 2, "spots": 12}
    assert first.samples() == before


def test_everything_means_all_that_the_filter_matches(dataset, edit):
    edit("label=spots&name=1", action="remove", everything="on")
    assert dataset.current.counts["spots"] == 9  # less 1, 10 and 11


def test_a_selection_from_a_stale_page_is_refused(dataset, edit):
    ids = [image.pk for image in named(dataset, "down/0.png")]
    edit(action="relabel", text="spots", image=ids)
    assert "later version" in edit("version=1", action="remove", image=ids).text
    assert dataset.current.number == 2


def test_moving_images_to_the_test_part_gives_a_split(dataset, edit):
    edit("name=/2.png", action="move", part="test", everything="on")
    samples = dataset.current.samples()
    [(_, test)] = divide(samples, Split("given"), 0).rounds
    assert {samples[row].name for row in test} == {"across/2.png", "down/2.png", "spots/2.png"}


def test_grouping_by_hand_joins_whole_groups(dataset, member):
    editing.group(dataset, named(dataset, "down/0.png", "down/1.png"), user=member)
    editing.group(dataset, named(dataset, "down/1.png", "down/2.png"), "part 7", user=member)
    grouped = dataset.current.images.filter(group="part 7")
    assert sorted(image.name for image in grouped) == ["down/0.png", "down/1.png", "down/2.png"]


def test_classes_merge_under_one_name(dataset, member, client_of):
    url = reverse("datasets:rename-classes", args=[dataset.pk])
    client_of(member).post(url, {"class": ["across", "down"], "name": "stripes"})
    assert dataset.current.counts == {"spots": 12, "stripes": 24}


def test_restoring_undoes_later_edits(dataset, member):
    first = dataset.current
    editing.remove(dataset, named(dataset, "down/0.png"), user=member)
    editing.rename_classes(dataset, ["spots"], "dots", user=member)
    restored = editing.restore(first, user=member)
    assert (restored.number, restored.samples()) == (4, first.samples())


@pytest.mark.parametrize(("label", "cause"), [("  ", "a name"), ("down", "change nothing")])
def test_a_pointless_edit_makes_no_version(dataset, member, label, cause):
    with pytest.raises(InputError, match=cause):
        editing.relabel(dataset, named(dataset, "down/0.png"), label, user=member)
    assert dataset.current.number == 1


def test_admin_actions_make_versions_too(dataset, admin, client_of):
    client, ids = client_of(admin), [image.pk for image in named(dataset, "down/0.png")]
    fields = {"action": "relabel", "text": "spots", "_selected_action": ids}
    assert (
        client.post(reverse("admin:datasets_image_changelist"), fields, follow=True).status_code
        == 200
    )
    fields = {"action": "rename_classes", "classes": "across, down", "text": "stripes"}
    client.post(
        reverse("admin:datasets_dataset_changelist"), fields | {"_selected_action": dataset.pk}
    )
    assert (dataset.current.number, dataset.current.counts) == (3, {"spots": 13, "stripes": 23})
