"""What is computed, what is reused, and what a fit may see."""

import random
import shutil

import numpy as np
import pytest

import classification
from classification.bundle import read_arrays
from classification.data.sources import read_source
from classification.errors import InputError
from classification.execution import run_step
from classification.experiment import Experiment
from classification.plan import plan
from classification.recipe_files import load_recipe, validate_recipe, with_settings
from classification.run import Observer, run
from classification.steps import Extract
from classification.store import Store
from tests.pictures import PATTERNS, picture, write_classes
from tests.recipes import block, branch

EVERY_STAGE = validate_recipe(
    {
        "features": {
            "branches": {
                "glcm": branch("glcm"),
                "words": branch("v1", "words"),
                "pact": branch("census", "cell-pca"),
                "network": branch("cnn7"),
            },
            "fusion": block("tuned-weights"),
        },
        "selection": block("forward"),
    }
)
WORDS = validate_recipe({"features": {"branches": {"words": branch("v1", "words")}}})


class Steps(Observer, list):
    def running(self, step):
        self.append(step)
        return super().running(step)

    @property
    def kinds(self):
        return list(dict.fromkeys(step.kind for step in self))


def carry_out(folder, recipe, split="holdout:0.25", seed=0):
    steps = Steps()
    return run(Experiment(read_source(folder).samples, recipe, split, seed), observer=steps), steps


def test_words_unfold_into_extraction_vocabulary_encoding_training_and_evaluation(image_folder):
    _, steps = carry_out(image_folder, WORDS)
    assert steps.kinds == ["extraction", "vocabulary", "encoding", "training", "evaluation"]


def test_a_finished_experiment_runs_no_step_again(image_folder):
    carry_out(image_folder, WORDS)
    assert carry_out(image_folder, WORDS)[1] == []


def test_another_classifier_repeats_nothing_before_it(image_folder):
    carry_out(image_folder, EVERY_STAGE)
    _, steps = carry_out(image_folder, with_settings(EVERY_STAGE, {"classifier": "logistic"}))
    assert [step.action for step in steps] == ["model", "evaluate"]


def test_added_images_are_the_only_ones_extracted(image_folder):
    carry_out(image_folder, load_recipe("texture"))
    write_classes(image_folder, 2, first_seed=100)
    _, steps = carry_out(image_folder, load_recipe("texture"))
    assert sum(len(step.samples) for step in steps if isinstance(step, Extract)) == 6


def test_folds_share_one_pass_of_the_descriptor(image_folder):
    _, steps = carry_out(image_folder, WORDS, "kfold:3")
    [encoding] = [step for step in steps if step.kind == "encoding"]
    assert (len(encoding.taps), len(encoding.samples)) == (4, 36)


def test_finishing_one_shard_leaves_the_others_as_planned(image_folder, runtime, monkeypatch):
    recipe = load_recipe("texture")
    monkeypatch.setattr(type(recipe.descriptors[0]), "shard_size", 10)
    experiment = Experiment(read_source(image_folder).samples, recipe)
    first, second, *rest = plan(experiment, runtime.store).steps
    run_step(second, runtime)
    assert plan(experiment, runtime.store).steps == [first, *rest]


@pytest.mark.parametrize("recipe", [EVERY_STAGE, WORDS], ids=["every stage", "words"])
def test_test_images_reach_no_fit(recipe, tmp_path, monkeypatch):
    arrays = []
    for first_seed in (100, 200):
        monkeypatch.setenv("SIGHTBENCH_HOME", str(tmp_path / f"home{first_seed}"))
        folder = tmp_path / str(first_seed)
        write_classes(folder / "train")
        write_classes(folder / "test", first_seed // 50, first_seed=first_seed)
        arrays.append(read_arrays(carry_out(folder, recipe, "given")[0].outcome.model))
    np.testing.assert_equal(*arrays)


@pytest.mark.parametrize("split", ["holdout:0.4", "per-class:25", "kfold:3"])
def test_shuffled_labels_score_at_chance(split, tmp_path):
    samples = read_source(write_classes(tmp_path / "data", 50, size=(32, 32))).samples
    labels = [sample.label for sample in samples]
    random.Random(0).shuffle(labels)
    shuffled = [s._replace(label=label) for s, label in zip(samples, labels, strict=True)]
    finished = run(Experiment(shuffled, load_recipe("texture"), split))
    chance, error = 1 / 3, (2 / 9 / finished.result.n_test) ** 0.5
    assert finished.result.accuracy < chance + 2.5 * error
    assert finished.model.info.validation.balanced_accuracy < 0.47  # selection is refitted


def test_a_zip_with_other_file_names_gives_the_same_model(image_folder, tmp_path):
    first = read_arrays(carry_out(image_folder, WORDS)[0].outcome.model)
    for path in list(image_folder.glob("*/*.png")):
        path.rename(path.with_name(f"{hash(path.name)}.png"))
    archive = shutil.make_archive(tmp_path / "data", "zip", image_folder)
    Store().evict(0)
    np.testing.assert_equal(read_arrays(carry_out(archive, WORDS)[0].outcome.model), first)


def test_the_cache_keeps_to_its_limit_without_a_server(image_folder, monkeypatch):
    earlier = classification.train(image_folder, "spatial-pact").outcome.model
    monkeypatch.setenv("SIGHTBENCH_CACHE_GB", "0")
    assert classification.train(image_folder, "texture").model.classes
    assert not earlier.exists()


def test_damaged_cache_files_are_recomputed(image_folder):
    before = carry_out(image_folder, WORDS)[0].predictions
    for path in [*Store().cache.glob("features/*/*"), *Store().cache.glob("bundles/*")]:
        path.write_bytes(path.read_bytes()[:-20])
    after = carry_out(image_folder, WORDS)[0].predictions
    np.testing.assert_equal(after.top_probabilities, before.top_probabilities)


def test_kfold_pools_its_tests_and_keeps_a_fit_on_all_images(image_folder):
    result = classification.train(image_folder, "texture", split="kfold:4").result
    assert (result.n_train, result.n_test, result.optimistic) == (36, 36, False)


def test_loo_is_labelled_optimistic_and_needs_neighbours(image_folder):
    result = classification.train(image_folder, "texture", split="loo").result
    assert result.optimistic
    assert "optimistic" in result.warnings[0]
    with pytest.raises(InputError, match="knn"):
        classification.train(image_folder, "spatial-pact", split="loo")


def test_a_class_missing_from_the_test_part_is_matched_by_name(tmp_path):
    write_classes(tmp_path / "data" / "train")
    write_classes(tmp_path / "data" / "test", 4, first_seed=50)
    shutil.rmtree(tmp_path / "data" / "test" / "across")
    result = classification.train(tmp_path / "data", "spatial-pact").result
    assert result.confusion == [[0, 0, 0], [0, 4, 0], [0, 0, 4]]


def test_one_training_image_a_class_is_enough(image_folder):
    finished = classification.train(image_folder, "spatial-pact", split="per-class:1")
    assert finished.result.accuracy > 0.9
    assert finished.model.info.validation.balanced_accuracy is None


def test_a_model_trained_on_tiles_tiles_what_it_classifies(tmp_path):
    folder = write_classes(tmp_path / "data", 3, size=(128, 128))
    model = classification.train(folder, "texture", tile=32).model
    images = [picture(pattern, 99, (200, 100)) for pattern in PATTERNS]
    assert [view[side].size for view in model.views(images[0]) for side in view] == [(32, 32)] * 18
    assert [answer.label for answer in model.predict(images)] == list(PATTERNS)


def test_running_out_of_memory_halves_the_batch(image_folder, monkeypatch):
    import torch

    from classification.features.census import CensusHistograms

    transform = CensusHistograms.transform

    def cramped(self, images):
        if len(images) > 5:
            raise torch.OutOfMemoryError
        return transform(self, images)

    monkeypatch.setattr(CensusHistograms, "transform", cramped)
    assert classification.train(image_folder, "spatial-pact").result.accuracy == 1
