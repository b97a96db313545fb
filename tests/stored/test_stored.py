"""What a release has stored opens whole in every later one."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.live.installation import Site
from tests.recipes import every_block
from tests.stored.reading import answers, in_float32, pages

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def expected(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return json.loads((tmp_path / "expected.json").read_text())


def test_its_models_give_the_same_answers(expected, tmp_path):
    with in_float32():
        for name, stored in expected["models"].items():
            found = answers(tmp_path / "models" / name, tmp_path)
            assert found == [pytest.approx(each, abs=0.01) for each in stored], name


def test_its_database_migrates_and_holds_the_same(expected, tmp_path):
    with Site(tmp_path) as site:
        migrated = site.run("manage", "migrate")
        assert migrated.returncode == 0, migrated.stderr
        assert site.call(pages) == expected["site"]


def test_every_kind_of_block_is_in_some_archive():
    stored = {name for archive in ARCHIVES for name in zipfile.ZipFile(archive).namelist()}
    assert {f"models/{name}.sightbench" for name in every_block()} <= stored


@pytest.mark.django_db
def test_the_migrations_match_the_models():
    from django.core.management import call_command

    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
