import csv
import io
import json
import subprocess
import sys

import pytest

from tests.pictures import picture
from webapp.cli import main


@pytest.fixture
def sightbench(capsys):
    def call(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def model(sightbench, image_folder, tmp_path):
    assert sightbench("train", image_folder, "--recipe", "texture", "--out", tmp_path / "m")[0] == 0
    return tmp_path / "m"


def test_inspect_counts_the_classes(sightbench, image_folder):
    report = json.loads(sightbench("inspect", image_folder, "--json")[1])
    assert report["classes"] == {"across": 12, "down": 12, "spots": 12}
    assert (report["skipped"], report["duplicates"]) == ([], [])


def test_train_prints_only_the_result_on_standard_output(sightbench, image_folder):
    options = ["--recipe", "texture", "--split", "per-class:8", "--classes", "down, spots"]
    _, out, err = sightbench("train", image_folder, *options, "--set", "selection=none", "--json")
    result = json.loads(out)
    assert (result["n_train"], result["n_test"], result["n_features"]) == (16, 8, 47)
    assert (result["accuracy"], result["classes"]) == (1, ["down", "spots"])
    assert "Train the classifier" in err


def test_predict_gives_a_row_for_each_file_good_or_bad(sightbench, model, tmp_path):
    (tmp_path / "new").mkdir()
    picture("down", 99).save(tmp_path / "new" / "照片.png")
    (tmp_path / "new" / "empty.jpg").touch()
    bad, good = csv.DictReader(io.StringIO(sightbench("predict", model, tmp_path / "new")[1]))
    assert (good["file"], good["label"]) == (str(tmp_path / "new" / "照片.png"), "down")
    assert (bad["label"], bad["error"]) == ("", "the file is empty")
    answer = json.loads(sightbench("predict", model, tmp_path / "new", "--json")[1])[1]
    assert answer["probability"] == float(good["probability"])
    assert answer["unfamiliar"] is False


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train nowhere", "nowhere"),
        ("train DATA --recipe qiuck", "neither a recipe file nor a preset"),
        ("train DATA --split half", "not a split"),
        ("train DATA --seed x", "--seed"),
        ("train DATA --classes down,dwon", "dwon"),
        ("train DATA --recipe texture --device tpu", "no device 'tpu'"),
        ("train DATA --out DATA", "is a folder"),
        ("predict DATA/down/0.png DATA", "not a Sightbench file"),
        ("predict nowhere DATA", "no model file"),
        ("", "COMMAND"),
    ],
)
def test_a_mistake_is_one_line_and_status_two(sightbench, image_folder, arguments, cause):
    status, out, err = sightbench(*arguments.replace("DATA", str(image_folder)).split())
    assert (status, out) == (2, "")
    assert cause in err.splitlines()[-1]


def test_help_imports_nothing_heavy():
    code = "import sys, webapp.cli; print({'numpy', 'django', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
