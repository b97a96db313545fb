import json

import pytest

from classification import run as runner
from classification.errors import InputError
from webapp.cli import main


@pytest.fixture
def compare(image_folder, capsys):
    def compare(*arguments):
        status = main(["compare", str(image_folder), "--split", "holdout:0.25", *arguments])
        return status, *capsys.readouterr()

    return compare


def test_it_prints_a_table_over_repeats_and_a_verdict(compare):
    status, out, _ = compare("--recipe", "texture", "--recipe", "spatial-pact", "--repeats", "2")
    lines = out.splitlines()
    assert (status, lines[0]) == (0, "patterns, holdout:0.25, seeds 0 to 1")
    assert out.count("(n = 2)") == 2
    assert "texture" in lines[-1]
    assert "spatial-pact" in lines[-1]


def test_it_scores_a_recipe_as_train_does(compare, image_folder):
    _, out, _ = compare("--recipe", "texture", "--vary", "neighbours=1,15", "--seed", "3", "--json")
    alone = runner.train(
        image_folder, "texture", settings={"neighbours": 15}, split="holdout:0.25", seed=3
    )
    report = json.loads(out)
    assert report["runs"][1]["settings"] == {"neighbours": 15}
    assert report["runs"][1]["accuracy"] == alone.result.accuracy
    assert len(report["comparisons"]) == 1


def test_a_pivot_comes_as_latex_with_nothing_else_on_standard_output(compare):
    options = ["--vary", "neighbours=1,3", "--pivot", "neighbours", "--format", "latex"]
    _, out, _ = compare("--recipe", "texture", *options)
    assert r"Method & neighbours = 1 & neighbours = 3 \\" in out
    assert out.endswith("\\end{table}\n")


def test_a_failed_run_keeps_its_line(compare, monkeypatch):
    def run(experiment, run=runner.run, **options):
        if experiment.recipe.classifier.kind == "svm":
            raise InputError("no network")
        return run(experiment, **options)

    monkeypatch.setattr(runner, "run", run)
    status, out, err = compare("--recipe", "texture", "--recipe", "quick")
    assert (status, "no network" in err) == (0, True)
    assert ["quick", "failed"] in [line.split() for line in out.splitlines()]
    assert compare("--recipe", "quick")[0] == 2


@pytest.mark.parametrize(
    "mistake",
    [["--repeats", "0"], ["--vary", "nothing=1"], ["--pivot", "words"], ["--split", "all"]],
    ids=" ".join,
)
def test_a_mistake_is_one_line_and_runs_nothing(compare, mistake):
    status, out, err = compare("--recipe", "texture", *mistake)
    assert (status, out, "Run 1" in err) == (2, "", False)
    assert err.splitlines()[-1].startswith("sightbench: ")
