import pytest

from classification.data.sources import read_source
from classification.evaluation.exports import document, split_rows, spreadsheet
from classification.evaluation.runs import gather
from classification.evaluation.tables import rankings
from classification.experiment import Experiment
from classification.recipe_files import load_recipe
from tests.runs import run


def sheets(name="plain", **changes):
    return rankings(gather([run(name, 0.9, **changes), run("other", 0.8, **changes)]))


def test_markdown_keeps_a_name_in_its_cell_and_makes_no_link_or_tag_of_it():
    line = document(sheets("a|b\n[x](y) <i>*z*"), "markdown").splitlines()[4]
    assert line.startswith(r"| a\|b [x]\(y) \<i\>\*z\* | **90.0** [85.0, 94.0] |")


def test_latex_makes_no_command_of_a_name():
    text = document(sheets(r"[1] \input{x} 5% a_b & ~$", data="#1"), "latex")
    assert (
        r"{[}1{]} \textbackslash{}input\{x\} 5\% a\_b \& \textasciitilde{}\$ & \textbf{90.0}"
        in text
    )
    assert r"\caption{\#1, holdout:0.2" in text


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
def test_a_protocol_warning_travels_with_the_table(form):
    text = document(sheets(warnings=["It flatters."], optimistic=True), form)
    assert "Warning: It flatters." in text
    assert "(optimistic)" in text


def test_a_spreadsheet_has_unrounded_numbers_and_the_warning_on_every_row():
    header, *rows = spreadsheet(sheets(warnings=["It flatters."], macro_f1=0.123456))
    first, second = (dict(zip(header, row, strict=True)) for row in rows)
    assert (first["name"], first["accuracy"], first["macro_f1"]) == ("plain", 0.9, 0.123456)
    assert first["accuracy low"] == pytest.approx(0.85)
    assert first["warnings"] == second["warnings"] == "It flatters."


@pytest.mark.parametrize(
    ("split", "parts"),
    [
        ("per-class:4,3", {"train": 12, "test": 9, "unused": 15}),
        ("kfold:2", {"fold 1": 18, "fold 2": 18}),
        ("loo", {"train and test": 36}),
    ],
)
def test_a_split_names_every_images_part(image_folder, split, parts):
    experiment = Experiment(read_source(image_folder).samples, load_recipe("texture"), split)
    found = [row[-1] for row in split_rows(experiment)[1:]]
    assert {part: found.count(part) for part in found} == parts
