import shutil

import pytest

from classification.errors import InputError
from webapp.jobs import installation
from webapp.jobs.models import Installation

pytestmark = pytest.mark.django_db


def test_a_worker_needs_a_server_to_have_run():
    with pytest.raises(InputError, match="run `sightbench serve` first"):
        installation.verify()


def test_a_worker_of_another_version_is_refused():
    installation.register()
    installation.verify()
    Installation.objects.update(version="99.0")
    with pytest.raises(InputError, match=r"the server is 99\.0"):
        installation.verify()


def test_an_old_copy_of_the_home_is_not_the_shared_one(home, tmp_path, monkeypatch):
    installation.register()
    copy = shutil.copytree(home, tmp_path / "copy")
    installation.register()
    monkeypatch.setenv("SIGHTBENCH_HOME", str(copy))
    with pytest.raises(InputError, match="not the server's folder"):
        installation.verify()
