from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classification.data.sample import Sample
from classification.data.splits import (
    Split,
    choose_split,
    divide,
    group_numbers,
    inner_folds,
    reserve,
)
from classification.errors import InputError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
splits = st.sampled_from(["holdout:0.2", "holdout:0.5", "kfold:2", "kfold:5", "per-class:2,3"])
seeds = st.integers(0, 1000)


def sample(number, label, **fields):
    return Sample(f"{number}.png", "", f"{label}{number}", label)._replace(**fields)


def plain(**counts):
    return [sample(n, label) for label, count in counts.items() for n in range(count)]


def sides(samples, text, seed=0):
    division = divide(samples, Split.parse(text), seed)
    return [[[samples[row] for row in rows] for rows in pair] for pair in division.rounds]


def labels(samples):
    return Counter(sample.label for sample in samples)


@st.composite
def data_sets(draw):
    """Three lone images a class, and groups and copies that may span classes."""
    rows = st.tuples(st.integers(0, 60), st.sampled_from("abc"), st.sampled_from(["", *"ghijk"]))
    extra = [
        Sample(f"extra{row}", "", f"file{file}", label, group)
        for row, (file, label, group) in enumerate(draw(st.lists(rows, max_size=50)))
    ]
    return plain(a=3, b=3, c=3) + extra


@seeded
@given(data_sets(), splits, seeds)
def test_groups_and_copies_stay_on_one_side_and_every_class_trains(samples, text, seed):
    for train, test in sides(samples, text, seed):
        assert not {s.digest for s in train} & {s.digest for s in test}
        assert not ({s.group for s in train} & {s.group for s in test}) - {""}
        assert set(labels(train)) == set("abc")
        assert test


@seeded
@given(data_sets(), splits, seeds, st.randoms())
def test_names_and_order_play_no_part(samples, text, seed, random):
    renamed = [s._replace(name="x", group=s.group and f"{-ord(s.group)}") for s in samples]
    random.shuffle(renamed)

    def contents(data):
        return [
            [sorted((s.key, s.label) for s in side) for side in pair]
            for pair in sides(data, text, seed)
        ]

    assert contents(renamed) == contents(samples)


@seeded
@given(data_sets(), seeds)
def test_kfold_tests_each_image_once(samples, seed):
    rounds = divide(samples, Split.parse("kfold:4"), seed).rounds
    assert sorted(row for _, test in rounds for row in test) == list(range(len(samples)))


@seeded
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)), min_size=1, max_size=40), seeds)
def test_inner_folds_are_grouped_and_never_lose_a_class(rows, seed):
    targets, groups = np.array(rows).T
    for train, valid in [
        *inner_folds(targets, groups, 3, seed),
        reserve(targets, groups, 0.2, seed),
    ]:
        assert set(targets[train]) == set(targets)
        assert not set(groups[train]) & set(groups[valid])
        assert len(train) + len(valid) == len(rows)


def test_splits_are_stratified_and_seeded():
    samples = plain(a=50, b=10)
    [(_, test)] = sides(samples, "holdout:0.2")
    assert labels(test) == {"a": 10, "b": 2}
    assert [labels(test) for _, test in sides(samples, "kfold:5")] == [{"a": 10, "b": 2}] * 5
    assert sides(samples, "holdout:0.2", seed=1)[0][1] != test


@pytest.mark.parametrize("seed", range(5))
def test_per_class_is_exact_where_groups_allow(seed):
    sizes = [5, 5, 4, 3, 3]  # only 4 + 3 makes 7
    samples = [
        sample(f"{g}-{n}", "a", group=str(g + 1))
        for g, size in enumerate(sizes)
        for n in range(size)
    ]
    [(train, test)] = sides(samples + plain(b=9), "per-class:7,6", seed)
    assert (labels(train), labels(test)) == ({"a": 7, "b": 7}, {"a": 6, "b": 2})


def test_groups_that_span_classes_are_shared_out_whole():
    houses = [sample(house, room, group=f"h{house}") for house in range(20) for room in "abc"]
    assert labels(sides(houses, "per-class:12")[0][0]) == {"a": 12, "b": 12, "c": 12}
    assert labels(sides(houses, "holdout:0.2")[0][1]) == {"a": 4, "b": 4, "c": 4}


def test_a_class_of_one_group_is_split_by_image_but_its_copies_stay_together():
    shots = [sample(n, "a", group="part", twins="t" * (n < 2)) for n in range(6)]
    samples = [*shots, shots[5]._replace(name="copy"), *plain(b=4)]
    assert group_numbers(samples)[:7].tolist() == [0, 0, 1, 2, 3, 4, 4]
    [warning] = divide(samples, Split.parse("kfold:2"), 0).warnings
    assert "Class 'a' has only one group" in warning


def test_tiles_stay_with_their_photo_unless_it_is_the_only_one():
    photos = [sample(0, "a"), sample(1, "a"), sample(0, "b")]
    tiles = [photo._replace(tile=(x, 0, x + 8, 8)) for photo in photos for x in (0, 8)]
    assert group_numbers(tiles).tolist() == [0, 0, 1, 1, 2, 3]


@pytest.mark.parametrize(
    ("parts", "tested"),
    [(["train", "validation", "test"], "test"), (["train", "validation"], "validation")],
)
def test_a_given_split_is_kept_and_its_leaks_are_counted(parts, tested):
    samples = [sample(part, label, part=part) for part in parts for label in "ab"]
    samples.append(samples[0]._replace(part=tested))
    assert str(choose_split(None, samples)) == "given"
    division = divide(samples, Split("given"), 0)
    assert division.rounds[0].test == [row for row, s in enumerate(samples) if s.part == tested]
    assert division.leaks == 1
    assert "1 of its 3 test images" in division.warnings[0]


@pytest.mark.parametrize(
    ("count", "expected"), [(2, "kfold:4"), (49, "kfold:5"), (50, "holdout:0.2")]
)
def test_the_default_tests_enough_groups(count, expected):
    assert str(choose_split(None, plain(a=count, b=count))) == expected


@pytest.mark.parametrize("text", ["holdout:1", "holdout:0.0", "kfold:1", "per-class", "loo:2", "x"])
def test_a_mistyped_split_is_refused(text):
    with pytest.raises(InputError, match="is not a split"):
        Split.parse(text)


@pytest.mark.parametrize(
    ("samples", "text", "cause"),
    [
        ([], "loo", "no images"),
        (plain(a=5), "kfold:2", "only one class, 'a'"),
        (plain(a=5, b=1), "kfold:2", "Class 'b' has only one distinct image"),
        (plain(a=9, b=4), "per-class:4", "Class 'b' has too few.*per-class:3"),
        (plain(a=2, b=2), "kfold:5", "fewer folds"),
        (plain(a=2, b=2), "given", "no split of its own"),
        (
            plain(a=2) + [sample(n, "b", part="test") for n in (0, 1)],
            "given",
            "'b' has no training",
        ),
    ],
)
def test_an_impossible_split_names_the_cause(samples, text, cause):
    with pytest.raises(InputError, match=cause):
        divide(samples, Split.parse(text), 0)
