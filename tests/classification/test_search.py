"""`auto`, with cheap stand-ins for its candidates except where the real ones matter."""

import numpy as np
import pytest
from PIL import Image

import classification
from classification import download, search
from classification.data.sources import read_source
from classification.errors import InputError
from classification.execution import run_step
from classification.experiment import Experiment
from classification.plan import plan
from classification.recipe import Search
from classification.recipe_files import validate_recipe
from classification.steps import Extract
from tests.pictures import PATTERNS, picture, write_classes
from tests.recipes import branch


def contender(kind, **options):
    recipe = validate_recipe({"features": {"branches": {kind: branch(kind)}}})
    return search.Contender(kind, recipe, 1, **options)


@pytest.fixture
def field(monkeypatch):
    def enter(*kinds):
        monkeypatch.setattr(search, "contenders", lambda: list(map(contender, kinds)))

    return enter


@pytest.fixture
def noisy(tmp_path):
    """One label in twelve is wrong, so there is always something left to gain."""
    folder = write_classes(tmp_path / "noisy", 22, size=(32, 32))
    for pattern, wrong in zip(PATTERNS, PATTERNS[1:] + PATTERNS[:1], strict=True):
        for seed in (100, 101):
            picture(pattern, seed, (32, 32)).save(folder / wrong / f"{seed}.png")
    return folder


def follow(folder, runtime, *, budget=None, allowance=lambda current: {}):
    experiment = Experiment(read_source(folder).samples, Search(budget=budget), "holdout:0.25")
    current, steps = plan(experiment, runtime.store), []
    while not current.outcome:
        for step in current.steps:
            run_step(step, runtime)
        steps += current.steps
        current = plan(experiment, runtime.store, **allowance(current))
    return experiment, {candidate.name: candidate for candidate in current.candidates}, steps


def test_the_best_validated_wins_and_only_it_meets_the_test_images(field, noisy, runtime):
    field("colour", "glcm")
    experiment, candidates, steps = follow(noisy, runtime)
    assert list(candidates) == ["colour", "glcm", "colour + glcm"]
    [winner] = [candidate for candidate in candidates.values() if candidate.chosen]
    assert winner.score == max(candidate.score for candidate in candidates.values())
    test = {sample.key for sample in experiment.trials[0].test}
    last_fit = max(number for number, step in enumerate(steps) if step.kind == "training")
    early = [s for step in steps[:last_fit] if isinstance(step, Extract) for s in step.samples]
    assert not test & {sample.key for sample in early}


def test_it_stops_when_nothing_is_left_to_gain(field, image_folder, runtime):
    field("glcm", "census")
    _, candidates, _ = follow(image_folder, runtime)
    assert candidates["glcm"].chosen
    assert "nothing was left to gain" in candidates["census"].reason


@pytest.mark.parametrize(
    ("allowance", "reason"), [({"spent": 601}, "time budget"), ({"stop": True}, "stopped")]
)
def test_out_of_time_or_stopped_it_keeps_what_it_has(field, noisy, runtime, allowance, reason):
    field("glcm", "census")
    _, candidates, steps = follow(noisy, runtime, budget=600, allowance=lambda _: allowance)
    assert candidates["glcm"].chosen
    assert reason in candidates["census"].reason
    assert not any("Census" in step.title for step in steps)


def test_a_hopeless_candidate_is_dropped_on_a_sample(field, noisy, runtime, monkeypatch):
    from classification.features.census import CensusHistograms

    transform = CensusHistograms.transform
    blank = Image.new("L", (32, 32))
    monkeypatch.setattr(CensusHistograms, "transform", lambda s, i: transform(s, [blank] * len(i)))
    monkeypatch.setattr(search, "SAMPLE", 24)
    field("glcm", "census")
    _, candidates, steps = follow(noisy, runtime)
    assert candidates["census"].state == "dropped"
    assert sum(len(step.samples) for step in steps if "Census" in step.title) == 24


def test_a_budget_too_small_for_all_images_trains_on_fewer(field, noisy, monkeypatch):
    monkeypatch.setattr(search, "SAMPLE", 24)
    field("glcm")
    settings = {"budget": 1e-6}
    result = classification.train(noisy, settings=settings, split="holdout:0.25").result
    assert result.n_train == 24
    assert "24 of 54 images" in result.warnings[0]


def test_with_no_network_and_three_images_a_class_it_finishes_with_texture_plus(
    tmp_path, monkeypatch
):
    def refuse(source, runtime):
        raise InputError(f"{source.model} could not be downloaded")

    monkeypatch.setattr(download, "install", refuse)
    result = classification.train(write_classes(tmp_path / "few", 3)).result
    assert [c.name for c in result.candidates if c.chosen] == ["texture-plus"]
    assert "quick was left out" in " ".join(result.warnings)
    assert np.trace(result.confusion) >= 8
