import pytest
from django.urls import reverse

from classification.recipe import Search
from classification.recipe_files import load_recipe, to_toml, with_settings
from webapp.experiments.models import Experiment, FeatureConfig
from webapp.jobs.models import Job

NEW = "/experiments/new/"


@pytest.fixture
def post(client, patterns):
    def post(*, preview=False, **fields):
        fields = {"version": patterns.current.pk, "recipe": "texture", **fields}
        return client.post(NEW, fields, headers={"HX-Request": "true"} if preview else {})

    return post


def test_the_default_is_auto_on_the_data_set_that_the_user_came_from(client, patterns, post):
    form = client.get(NEW, {"dataset": patterns.pk}).context["form"]
    assert (form["recipe"].value(), form["version"].value()) == ("auto", patterns.current.pk)
    response = post(recipe="auto")
    experiment = Experiment.objects.get()
    assert response.url == experiment.get_absolute_url()
    assert (experiment.parsed_recipe, experiment.split) == (Search(), "kfold:5")


def test_an_empty_budget_is_no_limit(post):
    post(recipe="auto", budget="")
    assert Experiment.objects.get().parsed_recipe == Search(budget=None)


def test_the_preview_says_the_split_and_the_download_and_queues_nothing(post):
    text = post(preview=True, recipe="quick", split_kind="per-class", train_count=8).text
    assert "learns from 24 images, and is tested on 15" in text
    assert "vit_small_patch14_dinov2" in text
    assert " MB" in text
    assert not Experiment.objects.exists()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"split_kind": "per-class", "train_count": 12}, "too few images for per-class:12"),
        ({"split_kind": "holdout", "test_percent": ""}, "needs a number"),
        ({"split_kind": "loo", "recipe": "quick"}, "loo split needs"),
        ({"split_kind": "given"}, "no split of its own"),
        ({"recipe": "toml", "toml": "features = ["}, "not valid TOML"),
        ({"recipe": "auto", "budget": "-1"}, "greater than 0"),
        ({"classes": ["spots"]}, "only one class"),
        (
            {"shown_recipe": "texture", "classifier-shown": "knn", "classifier-neighbours": 0},
            "Classifier neighbours: ",
        ),
    ],
)
def test_a_mistake_is_said_before_anything_is_queued(post, fields, cause):
    jobs = Job.objects.count()
    assert cause in post(**fields).text
    assert (Experiment.objects.count(), Job.objects.count()) == (0, jobs)


def test_a_presets_classifier_can_be_changed(post):
    post(shown_recipe="texture", **{"classifier-kind": "logistic", "selection-kind": ""})
    experiment = Experiment.objects.get()
    changed = with_settings(load_recipe("texture"), {"classifier": "logistic", "selection": "none"})
    assert (experiment.method, experiment.parsed_recipe) == ("texture, modified", changed)


def test_the_stages_of_the_recipe_chosen_before_do_not_leak_into_this_one(post):
    post(shown_recipe="quick", **{"classifier-kind": "svm", "classifier-shown": "svm"})
    assert Experiment.objects.get().parsed_recipe == load_recipe("texture")


def test_a_clone_starts_from_the_same_recipe_classes_and_split(client, start):
    recipe = with_settings(load_recipe("texture"), {"neighbours": 3})
    first = start(split="per-class:5,4", seed=3, recipe=recipe, classes=["down", "spots"])
    form = client.get(NEW, {"clone": first.pk}).context["form"]
    assert form["toml"].value() == to_toml(recipe)
    client.post(NEW, {field.name: field.value() for field in form if field.value() is not None})
    second = Experiment.objects.exclude(pk=first.pk).get()
    same = ("recipe", "split", "seed", "data_key")
    assert [getattr(second, name) for name in same] == [getattr(first, name) for name in same]


def test_a_built_feature_config_is_saved_and_offered(client, post):
    fields = {"name": "Mine", "branch": ["b0", "b1"], "b0-descriptor-kind": "glcm"}
    client.post(reverse("experiments:new_config"), fields | {"b1-descriptor-kind": "v1"})
    config = FeatureConfig.objects.get()
    assert config.summary == "Grey-level co-occurrence + V1 filters → Visual words"
    post(recipe=config.choice_key)
    experiment = Experiment.objects.get()
    assert (experiment.method, experiment.recipe["features"]) == ("Mine", config.features)


def test_two_branches_of_one_name_are_refused_rather_than_merged(client):
    response = client.post(reverse("experiments:new_config"), {"name": "x", "branch": ["a", "b"]})
    assert "Two branches are called" in response.text
    assert not FeatureConfig.objects.exists()
