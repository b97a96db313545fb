import json

import pytest

from webapp.cli import main


def test_one_table_runs_on_the_users_data_without_the_papers_column(image_folder, capsys):
    options = ["--table", "reduction", "--split", "holdout:0.25"]
    assert main(["reproduce", "texture-fusion", str(image_folder), *options]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("Reduction: patterns, holdout:0.25")
    assert "Forward selection: " in out  # the order of selection
    assert "Paper" not in out
    assert "figures are left out" in err


def test_brodatz_is_recognised_and_meets_the_papers_figure(real_data, capsys):
    data = [str(real_data / "brodatz"), "--tile", "128"]
    assert main(["reproduce", "texture-fusion", *data, "--only-published", "--json"]) == 0
    (table,) = json.loads(capsys.readouterr().out)["tables"]
    (row,) = table["rows"]
    assert row["accuracy"] >= row["Paper"] == 0.878
    assert table["title"].endswith("loo (optimistic)")


@pytest.mark.parametrize(
    ("study", "options", "cause"),
    [
        ("nothing", [], "choose cnn-context"),
        ("texture-fusion", ["--table", "x"], "choose families"),
        ("texture-fusion", ["--only-published"], "no figure"),
    ],
)
def test_a_mistake_names_its_cause(image_folder, capsys, study, options, cause):
    assert main(["reproduce", study, str(image_folder), *options]) == 2
    assert cause in capsys.readouterr().err
