import pytest

from classification.data.layout import name_pattern, place, read_name
from classification.errors import InputError


def placed(*folders):
    found = place([f"{folder}/x.jpg".lstrip("/") for folder in folders])
    return [placement[:2] for placement in found.values()]


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["", "a", "a/b/cat", "a/b/dog/young"], [("cat", ""), ("dog", "")]),
        (
            ["TRAIN/cat", "Valid/cat", "test/dog"],
            [("cat", "train"), ("cat", "validation"), ("dog", "test")],
        ),
        (
            ["train/train/cat", "train/train/dog", "test/test/dog"],
            [("cat", "train"), ("dog", "train"), ("dog", "test")],
        ),
        (
            ["train/img/cat", "train/img/dog", "test/img/dog"],
            [("cat", "train"), ("dog", "train"), ("dog", "test")],
        ),
        (
            ["seg_train/cat", "seg_train/dog", "seg_test/dog"],
            [("cat", "train"), ("dog", "train"), ("dog", "test")],
        ),
        (["train/cat", "train/dog", "test", "extra/cat"], [("cat", "train"), ("dog", "train")]),
        (
            ["cat/train", "cat/test", "dog/train"],
            [("cat", "train"), ("cat", "test"), ("dog", "train")],
        ),
        (["car", "train"], [("car", ""), ("train", "")]),
        (["freight_train", "crash_test"], [("freight_train", ""), ("crash_test", "")]),
        (
            ["train/car", "train/train", "val/train"],
            [("car", "train"), ("train", "train"), ("train", "validation")],
        ),
    ],
)
def test_folders_give_classes_and_parts(folders, expected):
    assert placed(*folders) == expected


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("{group}_{label}", "all/12_living_room.JPG", {"group": "12", "label": "living_room"}),
        ("part{group}-*", "Part007-shot-2.png", {"group": "007"}),
        ("{label}.*", "cat.12.jpg", {"label": "cat"}),
        ("{group}_*", "nothing.jpg", {}),
    ],
)
def test_a_pattern_reads_names(pattern, name, expected):
    assert read_name(name_pattern(pattern), name) == expected


@pytest.mark.parametrize("pattern", ["*", "{label}{label}", "{class}"])
def test_a_pattern_needs_its_fields_once(pattern):
    with pytest.raises(InputError, match="name pattern"):
        name_pattern(pattern)
