import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from classification.evaluation import studies
from tests.webapp.experiments.many_runs import make_sweep
from webapp.experiments.models import Experiment, Sweep
from webapp.jobs.models import Job

LIST = "/experiments/"


@pytest.fixture
def post(client, patterns):
    def post(*, preview=False, **fields):
        fields = {
            "versions": [patterns.current.pk],
            "recipe": ["texture"],
            "vary": "neighbours = 1, 3",
            "split_kind": "holdout",
            "test_percent": 25,
            "repeats": 2,
            **fields,
        }
        headers = {"HX-Request": "true"} if preview else {}
        return client.post(reverse("experiments:new_sweep"), fields, headers=headers)

    return post


def test_the_form_counts_the_runs_first(post):
    assert "6 runs" in post(preview=True, recipe=["texture", "spatial-pact"]).text
    assert not Experiment.objects.exists()


def test_a_sweep_with_one_impossible_run_queues_none(post):
    assert "loo split needs" in post(recipe=["texture", "quick"], split_kind="loo").text
    assert not Sweep.objects.exists()


def test_a_sweep_extracts_once_and_its_table_pivots_and_compares(client, post, run_jobs, csv_rows):
    address = post().url
    run_jobs()
    assert Job.objects.filter(kind="extraction").count() == 1
    (row,) = csv_rows(f"{address}?across=neighbours&export=csv")
    nearest = Experiment.objects.filter(settings__neighbours=1)
    assert float(row["neighbours = 1"]) == pytest.approx(sum(run.accuracy for run in nearest) / 2)
    assert row["neighbours = 3 n"] == "2"
    firsts = Experiment.objects.filter(seed=0).values_list("pk", flat=True)
    page = client.get(reverse("experiments:compare"), {"run": list(firsts)})
    assert len(page.context["shown"].ahead.runs) == 2


def test_a_sweep_is_cancelled_and_retried_as_one(client, post):
    post()
    pk = Sweep.objects.get().pk
    client.post(reverse("experiments:cancel_sweep", args=[pk]))
    assert set(Experiment.objects.values_list("state", flat=True)) == {"cancelled"}
    assert not Job.objects.active().exists()
    client.post(reverse("experiments:retry_sweep", args=[pk]))
    assert set(Experiment.objects.values_list("state", flat=True)) == {"queued"}


def test_a_comparison_shows_the_images_that_only_one_gets_right(client, finished):
    runs = [finished("texture"), finished("spatial-pact")]
    page = client.get(reverse("experiments:compare"), {"run": [run.pk for run in runs]})
    right = {
        run.pk: {key for key, ok in zip(p.keys, p.correct, strict=True) if ok}
        for run in runs
        for p in [run.predictions()]
    }
    both = set.intersection(*right.values())
    shown = {s["series"].first.id: {i.key for i in s["images"]} for s in page.context["sides"]}
    assert shown == {pk: keys - both for pk, keys in right.items()}
    assert any(shown.values())


def test_runs_on_different_splits_are_not_compared(client, finished):
    runs = [finished(split="holdout:0.25", seed=seed).pk for seed in (0, 1)]
    assert "same splits" in client.get(reverse("experiments:compare"), {"run": runs}).text


def test_a_thousand_runs_take_as_many_queries_as_ten(client, patterns):
    def queries(size, query):
        addresses = [LIST, make_sweep(patterns.current, size).get_absolute_url()]
        with CaptureQueriesContext(connection) as made:
            assert [client.get(address, query).status_code for address in addresses] == [200, 200]
        return len(made)

    for query in ({}, {"across": "level", "down": "words"}):
        assert queries(10, query) == queries(1000, query)


def test_filters_narrow_the_table_and_its_export_is_whole(client, patterns, csv_rows):
    make_sweep(patterns.current, 250)
    assert len(client.get(LIST).context["sheets"][0].lines) == 100
    assert len(csv_rows(f"{LIST}?export=csv")) == 250
    assert {row["words"] for row in csv_rows(f"{LIST}?export=csv&q=240")} == {"240"}
    assert "No run matches" in client.get(LIST, {"state": "failed"}).text
    assert client.get(LIST, {"dataset": "x", "across": "?", "sort": "?", "page": "x"}).context[
        "sheets"
    ]


def test_users_text_stays_text_in_the_table_and_its_csv(client, start, csv_rows):
    start(name="=1+1<script>")
    assert "=1+1&lt;script&gt;" in client.get(LIST).text
    assert csv_rows(f"{LIST}?export=csv")[0]["name"] == "'=1+1<script>"


def test_a_study_runs_on_the_users_data_without_the_papers_column(client, patterns, run_jobs):
    fields = {"version": patterns.current.pk, "tables": ["reduction"]}
    fields |= {"split_kind": "holdout", "test_percent": 25}
    address = client.post(reverse("experiments:study", args=["texture-fusion"]), fields).url
    run_jobs()
    (part,) = client.get(address).context["parts"]
    (sheet,) = part["sheets"]
    assert [line.series.complete for line in sheet.lines] == [True] * 4
    assert "Paper" not in [column.title for column in sheet.columns]
    assert any(exhibit.kind == "curves" for exhibit in part["exhibits"])


def test_a_studys_later_table_runs_on_the_classes_that_were_confused(
    client, patterns, run_jobs, monkeypatch, tmp_path
):
    (tmp_path / "two-stages.toml").write_text("""
        title = "Two stages"
        summary = ""
        paper = ""
        benchmarks = {}
        tables.first = { title = "First", methods = [{ name = "a", preset = "texture" }] }
        [tables.later]
        title = "Later"
        methods = [{ name = "a", preset = "texture" }]
        confused = { table = "first", method = "a", count = 2 }
        repeats = 2
    """)
    monkeypatch.setattr(studies, "FOLDER", tmp_path)
    fields = {"version": patterns.current.pk, "tables": "later", "split_kind": "kfold", "folds": 2}
    client.post(reverse("experiments:study", args=["two-stages"]), fields)
    run_jobs()
    later = Experiment.objects.filter(table="later").order_by("seed")
    expected = [("done", ["across", "spots"], seed) for seed in (0, 1)]
    assert [(run.state, run.classes, run.seed) for run in later] == expected
