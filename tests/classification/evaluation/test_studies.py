import pytest

from classification.errors import InputError
from classification.evaluation.exports import records
from classification.evaluation.runs import gather
from classification.evaluation.studies import Setup, side_by_side, study, study_names
from classification.report import Curves
from tests.runs import run

SCENES = study("spatial-words").benchmarks["scenes8"].classes
SCENE15 = dict.fromkeys(SCENES, 336) | {"Bedroom": 216, "Kitchen": 210}


@pytest.mark.parametrize("name", study_names())
def test_every_table_is_made_of_valid_recipes_and_whole_rows_of_figures(name):
    chosen = study(name)
    proposals = chosen.first_proposals(chosen.choose(), Setup(None, (), 0, ""))
    for key, table in chosen.tables.items():
        made = sum(proposal.table == key for proposal in proposals)
        assert made == (0 if table.confused else table.n_runs)
        assert len({method.recipe.model_dump_json() for method in table.methods}) == len(
            table.methods
        )
        for method in table.methods:
            assert set(method.published) <= set(chosen.benchmarks)
            assert all(len(row) * len(table.methods) == made for row in method.published.values())


def test_the_papers_classes_and_split_are_found_inside_a_larger_set():
    setup = study("spatial-words").set_up(SCENE15)
    assert setup == Setup("per-class:100", SCENES, 0, "scenes8")


@pytest.mark.parametrize(
    ("counts", "options"),
    [
        (SCENE15, {"split": "holdout:0.2"}),
        (SCENE15, {"classes": [*SCENES, "Bedroom"]}),
        (dict.fromkeys(SCENES, 50), {}),
    ],
)
def test_on_other_data_or_another_split_the_papers_figures_do_not_apply(counts, options):
    assert study("spatial-words").set_up(counts, **options).benchmark == ""


def test_the_papers_figure_stands_beside_ours_where_it_has_one():
    series = gather(run("PACT", 0.4, {"levels": level}) for level in (2, 4))
    (ours,) = records(study("spatial-words").sheets("pact", series, "caltech101")[0])
    assert (ours["levels = 4"], ours["Paper, 4"], "Paper, 2" in ours) == (0.4, 0.21, False)
    (elsewhere,) = study("spatial-words").sheets("pact", series, "")
    assert not any("Paper" in column.title for column in elsewhere.columns)


def test_a_table_brings_the_one_that_it_depends_on():
    assert study("object-topics").choose(["confused"]) == ["features", "confused"]
    with pytest.raises(InputError, match="no table 'x'; choose features, words, confused"):
        study("object-topics").choose(["x"])


def test_runs_curves_are_drawn_together():
    def loss(*values):
        x = list(range(len(values)))
        return Curves(title="Loss", x_title="", y_title="", x=x, lines={"train": list(values)})

    (joint,) = side_by_side({"16": [loss(3, 2)], "128": [loss(4, 3, 2)]})
    assert (joint.x, joint.lines) == ([0, 1, 2], {"16: train": [3, 2], "128: train": [4, 3, 2]})
