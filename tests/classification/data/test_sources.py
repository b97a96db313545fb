import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from classification.data import inspection
from classification.data.report import CLUTTER
from classification.data.sources import image_files, read_source
from classification.errors import InputError
from tests.pictures import encoded, picture

IMAGES = [encoded(picture("spots", seed, (32, 32))) for seed in range(8)]
JUNK = ["__MACOSX/a/._1.png", "._1.png", ".DS_Store", "Thumbs.db", ".ipynb_checkpoints/1.png"]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def reasons(source):
    return {skip.file: skip.reason for skip in source.report.skipped}


@settings(
    derandomize=True, deadline=None, database=None, max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)  # fmt: skip
@given(
    classes=st.lists(
        st.sampled_from(["cat", "007", "玫瑰", "قطة", "a b", "café"]),
        min_size=2,
        max_size=4,
        unique=True,
    ),
    wrapper=st.sampled_from(["", "data/", "export/v2/"]),
    inside=st.lists(st.sampled_from(["", "more/", "a/b/"]), min_size=8, max_size=8),
    suffix=st.sampled_from([".png", ".JPEG", ".jpg", ""]),
    junk=st.sets(st.sampled_from(JUNK)),
    packing=st.sampled_from([None, "zip", "tar", "gztar"]),
)
def test_packing_changes_no_sample_and_loses_no_file(
    tmp_path_factory, classes, wrapper, inside, suffix, junk, packing
):
    labels = [classes[n % len(classes)] for n in range(8)]
    clean = write(
        tmp_path_factory.mktemp("clean"), {f"{labels[n]}/{n}.png": IMAGES[n] for n in range(8)}
    )
    files = {f"{wrapper}{labels[n]}/{inside[n]}x{8 - n}{suffix}": IMAGES[n] for n in range(8)}
    files |= {
        f"{folder}{name}": IMAGES[0] for name in junk for folder in ("", f"{wrapper}{labels[0]}/")
    }
    messy = write(tmp_path_factory.mktemp("messy"), files)
    source = read_source(shutil.make_archive(messy, packing, messy) if packing else messy)
    assert [s[2:] for s in source.samples] == [s[2:] for s in read_source(clean).samples]
    assert set(reasons(source).values()) <= {CLUTTER}
    accounted = {sample.name for sample in source.samples} | set(reasons(source))
    assert all(name.startswith(tuple(accounted)) for name in files)


def test_bad_files_are_named_and_the_rest_is_read(image_folder):
    files = {
        "down/cut.png": IMAGES[0][:200],
        "down/empty.jpg": b"",
        "notes.md": b"#",
        "cover.png": IMAGES[1],
    }
    source = read_source(write(image_folder, files))
    assert source.report.classes == {"across": 12, "down": 12, "spots": 12}
    found = reasons(source)
    assert found.pop("down/cut.png").startswith("damaged image: image file is truncated")
    assert found == {
        "cover.png": "not in a class folder",
        "down/empty.jpg": "the file is empty",
        "notes.md": "not an image in a known format",
    }
    assert "down/empty.jpg: the file is empty" in source.report.to_text()


def test_odd_shapes_are_images_like_any_other(image_folder):
    for size in ((1, 1), (8, 8), (3000, 2)):
        Image.new("RGB", size).save(image_folder / "down" / f"{size}.png")
    report = read_source(image_folder).report
    assert (report.classes["down"], report.duplicates) == (15, [])


def test_decomposed_accents_name_the_same_class(tmp_path):
    files = {"train/café/1": IMAGES[0], "train/b/1": IMAGES[1], "test/cafe\u0301/1": IMAGES[2]}
    assert read_source(write(tmp_path / "data", files)).report.classes == {"b": 1, "café": 2}


def test_copies_share_a_group_and_conflicts_come_first(image_folder):
    shutil.copy(image_folder / "across/0.png", image_folder / "across/copy.png")
    picture("spots", 1).resize((90, 90)).save(image_folder / "down/larger.jpg")
    source = read_source(image_folder)
    same, differing = ["across/0.png", "across/copy.png"], ["down/larger.jpg", "spots/1.png"]
    report = source.report
    assert (report.duplicates, report.identical, report.conflicts) == (
        [differing, same],
        [same],
        [differing],
    )
    assert len({sample.group for sample in source.samples if sample.name in differing} - {""}) == 1


def test_declared_groups_are_joined_by_a_copy(tmp_path):
    files = {
        "a/p/1": IMAGES[0],
        "a/p/2": IMAGES[1],
        "a/q/1": IMAGES[1],
        "b/r/1": IMAGES[2],
        "b/1": IMAGES[3],
    }
    folder = write(tmp_path / "data", files)
    groups = {sample.name: sample.group for sample in read_source(folder, subfolders=True).samples}
    assert [groups[name] for name in files] == ["p", "p", "p", "r", ""]
    assert "sub-folders" in read_source(folder).report.notes[0]


def test_labels_and_groups_come_from_a_name_pattern(tmp_path):
    files = {"7_bath.jpg": IMAGES[0], "7_bed.jpg": IMAGES[1], "map.jpg": IMAGES[2]}
    source = read_source(write(tmp_path / "data", files), pattern="{group}_{label}")
    assert sorted((s.label, s.group) for s in source.samples) == [("bath", "7"), ("bed", "7")]
    assert reasons(source) == {"map.jpg": "its name does not fit the pattern"}


def test_tiles_are_whole_and_a_smaller_image_is_reported(image_folder):
    picture("down", 50, (20, 64)).save(image_folder / "down/narrow.png")
    source = read_source(image_folder, tile=30, classes=["down", "spots"])
    assert source.report.classes == {"down": 48, "spots": 48}
    assert max(sample.tile for sample in source.samples) == (30, 30, 60, 60)
    assert "smaller than a tile" in reasons(source)["down/narrow.png"]


def test_a_class_too_small_to_use_is_reported(image_folder):
    report = read_source(write(image_folder, {"rare/1.png": encoded(picture("down", 70))})).report
    assert report.small_classes == ["rare"]
    assert "Class 'rare' has only one" in report.to_text()


def test_a_mistaken_path_or_class_is_named(image_folder):
    with pytest.raises(InputError, match="does not exist"):
        read_source(image_folder / "lost")
    with pytest.raises(InputError, match="no class 'up': the data has 'across'"):
        read_source(image_folder, classes=["up", "down"])


def test_a_loop_of_links_is_read_once(image_folder):
    (image_folder / "down" / "again").symlink_to(image_folder)
    source = read_source(image_folder)
    assert (len(source.samples), list(reasons(source))) == (36, ["down/again"])


def test_a_large_file_is_decoded_only_once(image_folder, monkeypatch):
    monkeypatch.setattr(inspection, "WORTH_CACHING", 0)
    first = read_source(image_folder, tile=32)
    monkeypatch.delattr(inspection, "decode_file")
    assert read_source(image_folder, tile=32) == first


def test_unlabelled_files_are_listed_by_content(tmp_path):
    files = {"a/plain": IMAGES[0], "a/notes.txt": b"x", "._b.png": b"x", "broken.jpg": b""}
    folder = write(tmp_path / "data", files)
    assert [path.relative_to(folder) for path in image_files([folder])] == [
        Path("a/plain"),
        Path("broken.jpg"),
    ]


def test_a_label_holds_no_control_characters(image_folder):
    (image_folder / "down").rename(image_folder / "down\x1b[2J")
    assert sorted(read_source(image_folder).report.classes) == ["across", "down [2J", "spots"]
