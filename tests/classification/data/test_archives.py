import io
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from classification.data.archives import unpack, unpack_cached
from classification.errors import InputError
from classification.store import Store


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def contents(entries):
    return {entry.name: entry.problem or Path(entry.path).read_bytes() for entry in entries}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("玫瑰/花.jpg", "gbk"),
        ("玫瑰/花.jpg", "utf-8"),
        ("قطة/1.jpg", "utf-8"),
        ("bébés/1.jpg", "cp437"),
    ],
)
def test_unflagged_names_read_as_their_author_saw_them(tmp_path, name, encoding):
    raw = name.encode(encoding)
    path = write_zip(tmp_path / "a.zip", {"x" * len(raw): b"1"})
    path.write_bytes(path.read_bytes().replace(b"x" * len(raw), raw))
    assert contents(unpack(path, tmp_path / "out")) == {name: b"1"}


def test_entries_cannot_leave_the_folder(tmp_path):
    files = {"../up": b"1", f"{tmp_path}/absolute": b"2", "..\\cafe\u0301\\back": b"3"}
    entries = unpack(write_zip(tmp_path / "a.zip", files), tmp_path / "out")
    assert {path.name for path in tmp_path.iterdir()} == {"a.zip", "out", "home"}
    assert contents(entries)["café/back"] == b"3"


def test_a_tar_gives_hard_links_their_content_and_follows_no_other(tmp_path):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        file, hard, soft = map(tarfile.TarInfo, ("./file", "hard", "soft"))
        file.size = 1
        hard.type, hard.linkname = tarfile.LNKTYPE, "./file"
        soft.type, soft.linkname = tarfile.SYMTYPE, "../a.tgz"
        archive.addfile(file, io.BytesIO(b"1"))
        archive.addfile(hard)
        archive.addfile(soft)
    found = contents(unpack(tmp_path / "a.tgz", tmp_path / "out"))
    assert found == {"file": b"1", "hard": b"1", "soft": "a link or a special file"}


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_cut_archive_is_refused_and_leaves_nothing(image_folder, tmp_path, kind):
    path = Path(shutil.make_archive(tmp_path / "a", kind, image_folder))
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(InputError, match="complete"):
        unpack(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("limit", "value"), [("FILES", "5"), ("ARCHIVE_GB", "0.00001")])
@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_past_a_limit_is_refused(
    image_folder, tmp_path, monkeypatch, kind, limit, value
):
    monkeypatch.setenv(f"SIGHTBENCH_MAX_{limit}", value)
    with pytest.raises(InputError, match=f"SIGHTBENCH_MAX_{limit}"):
        unpack(Path(shutil.make_archive(tmp_path / "a", kind, image_folder)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_damaged_or_huge_entry_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGHTBENCH_MAX_FILE_MB", "0.001")
    path = write_zip(tmp_path / "a.zip", {"a": b"spoilt", "b": bytes(2000), "c": b"fine"})
    path.write_bytes(path.read_bytes().replace(b"spoilt", b"spoiLt"))
    found = contents(unpack(path, tmp_path / "out"))
    assert ("damaged" in found["a"], "over the limit" in found["b"], found["c"]) == (
        True,
        True,
        b"fine",
    )


def test_the_cache_serves_again_and_survives_eviction(tmp_path, home):
    path = write_zip(tmp_path / "a.zip", {"a": b"1"})
    [entry] = unpack_cached(path)
    Path(entry.path).write_bytes(b"from the cache")
    assert contents(unpack_cached(path)) == {"a": b"from the cache"}
    assert Store(home).evict(0) > 0
    assert contents(unpack_cached(path)) == {"a": b"1"}
