import numpy as np
import pytest
from scipy import stats

from classification.evaluation.exports import records
from classification.evaluation.figures import METRICS, Figure
from classification.evaluation.runs import gather
from classification.evaluation.tables import pivots, rankings
from tests.runs import run


def names(sheet):
    return [line.cells[0] for line in sheet.lines]


def texts(sheet):
    return [[getattr(cell, "text", cell) for cell in line.cells] for line in sheet.lines]


def best(sheet):
    cells = [cell for line in sheet.lines for cell in line.cells]
    return [cell.text for cell in cells if isinstance(cell, Figure) and cell.best]


def test_the_best_run_comes_first_and_a_failed_one_last():
    (sheet,) = rankings(gather([run("broken", None), run("fair", 0.7), run("good", 0.9)]))
    assert names(sheet) == ["good", "fair", "broken"]
    assert best(sheet) == ["90.0"]
    assert sheet.lines[0].cells[1].spread == "[85.0, 94.0]"
    assert sheet.lines[2].cells[1].tally == "failed"


@pytest.mark.parametrize(
    "difference", [{"data_key": "scenes-2"}, {"split": "kfold:5"}, {"seed": 1}], ids=str
)
def test_runs_on_other_images_are_never_ranked_together(difference):
    series = gather([run("a", 0.7), run("b", 0.9, **difference)])
    assert [names(sheet) for sheet in rankings(series)] == [["a"], ["b"]]
    assert len(pivots(series, across="method")) == 2


def test_a_given_split_is_the_same_whatever_the_seed():
    series = gather([run("a", 0.7, split="given"), run("b", 0.9, split="given", seed=4)])
    assert len(rankings(series)) == 1


def test_repeats_give_scipys_mean_and_sample_deviation():
    values = [0.81, 0.84, 0.79, 0.9]
    (sheet,) = rankings(gather(run("a", value, seed=seed) for seed, value in enumerate(values)))
    figure = sheet.lines[0].cells[1]
    assert (figure.value, figure.deviation) == pytest.approx((np.mean(values), stats.tstd(values)))
    assert (figure.tally, sheet.title) == ("n = 4", "scenes v1, holdout:0.2, seeds 0 to 3")


def test_a_series_with_a_failed_repeat_says_so_and_cannot_win():
    runs = [run("lucky", 0.99), run("lucky", None, seed=1)]
    runs += [run(name, score, seed=s) for name, score in [("a", 0.8), ("b", 0.7)] for s in (0, 1)]
    (sheet,) = rankings(gather(runs))
    assert names(sheet) == ["a", "b", "lucky"]
    assert best(sheet) == ["80.0"]
    assert sheet.lines[2].cells[1].tally == "n = 1, 1 failed"


def test_runs_submitted_apart_are_not_repeats():
    assert len(gather([run("a", 0.8, batch="one"), run("a", 0.8, batch="two")])) == 2


def test_unbalanced_data_leads_with_balanced_accuracy_and_the_score_of_guessing():
    runs = [
        run("guesser", 0.9, unbalanced=True, balanced_accuracy=0.5),
        run("learner", 0.85, unbalanced=True, balanced_accuracy=0.8),
    ]
    (sheet,) = rankings(gather(runs))
    assert (sheet.columns[1].title, names(sheet)) == ("Balanced accuracy", ["learner", "guesser"])
    assert any("largest class scores 70.0%" in note for note in sheet.notes)


@pytest.mark.parametrize(
    ("order", "expected"),
    [("words", "cab"), ("-words", "bac"), ("name", "abc"), ("n_features", "bca"), ("?", "acb")],
)
def test_any_column_sorts(order, expected):
    runs = [
        run("a", 0.9, {"words": 100}, n_features=30),
        run("b", 0.7, {"words": 1000}, n_features=10),
        run("c", 0.8, {"words": 20}, n_features=20),
    ]
    assert names(rankings(gather(runs), order=order)[0]) == list(expected)


def test_a_pivot_lays_one_setting_across_and_another_down():
    runs = [
        run("v1", 0.5 + level / 100 + words / 1000, {"level": level, "words": words})
        for level in (10, 2)
        for words in (200, 100)
    ]
    (sheet,) = pivots(gather(runs), across="level", down="words")
    assert [column.title for column in sheet.columns] == ["words", "level = 2", "level = 10"]
    assert texts(sheet) == [["100", "62.0", "70.0"], ["200", "72.0", "80.0"]]
    (counts,) = pivots(gather(runs), across="level", down="words", metric=METRICS["n_features"])
    assert (texts(counts)[0], best(counts)) == (["100", "1,600", "1,600"], [])


def test_a_pivot_never_folds_runs_into_one_cell():
    runs = [run("a", 0.6, {"level": 1, "c": 1}), run("a", 0.9, {"level": 1, "c": 10})]
    runs.append(run("a", 0.5, {"level": 1, "c": 1}, batch="again"))
    (sheet,) = pivots(gather(runs), across="level")
    assert texts(sheet) == [["a", "1", "60.0"], ["a", "1", "50.0"], ["a", "10", "90.0"]]


def test_data_sets_side_by_side_each_have_their_own_best():
    runs = [run("a", 0.9), run("b", 0.8)]
    runs += [run(m, x, data="cars", data_key="cars") for m, x in [("a", 0.3), ("b", 0.4)]]
    (sheet,) = pivots(gather(runs), across="data")
    assert best(sheet) == ["90.0", "40.0"]


def test_a_warning_names_its_runs_unless_it_holds_for_all():
    runs = [run("a", 0.9, warnings=["Leaky.", "Offline."]), run("b", 0.8, warnings=["Leaky."])]
    assert rankings(gather(runs))[0].warnings == ["Leaky.", "a: Offline."]


def test_times_from_different_devices_say_which():
    (sheet,) = rankings(gather([run("a", 0.9, device="H100"), run("b", 0.8)]))
    assert [record["Device"] for record in records(sheet)] == ["H100", "CPU"]
