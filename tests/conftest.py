import os
from pathlib import Path

import pytest

from classification.runtime import Runtime
from classification.store import Store
from tests.pictures import write_classes


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="only GPU tests may be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.option.no_skips and not item.get_closest_marker("cuda"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has an installation folder of its own."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("SIGHTBENCH_HOME", str(folder))
    return folder


@pytest.fixture
def runtime(home):
    return Runtime(Store(home))


@pytest.fixture
def image_folder(tmp_path):
    """Three classes of twelve images."""
    return write_classes(tmp_path / "patterns")


@pytest.fixture
def tiny_hub(tmp_path, monkeypatch):
    from tests.tiny_networks import stand_in_for_the_hub

    stand_in_for_the_hub(tmp_path / "hub", monkeypatch)


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SIGHTBENCH_TEST_DATA")
    if not folder:
        pytest.skip("SIGHTBENCH_TEST_DATA names no folder with scene15, brodatz and flowers17")
    return Path(folder)
