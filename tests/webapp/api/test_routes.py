import json
import re

import pytest
from django.test import Client

from tests.pictures import write_classes
from tests.webapp.datasets.helpers import make_dataset, zipped
from tests.webapp.models import upload
from webapp.api.root import api
from webapp.api.tokens import issue
from webapp.classifiers import batches

OPERATIONS = {
    (method, path.replace("{pk}", "1")): operation
    for path, methods in api.get_openapi_schema(path_prefix="/api/").get("paths").items()
    for method, operation in methods.items()
}
VIEWERS_MAY_POST = ("/classify",)
OWNERS_ONLY = re.compile(r"^delete|/cancel$|/review$")
JSON = "application/json"


def caller(user):
    return Client(headers={"Authorization": f"Bearer {issue(user, 'test')}"})


@pytest.fixture
def client(member):
    return caller(member)


@pytest.fixture
def dataset(image_folder, member):
    return make_dataset(image_folder, member)


@pytest.fixture
def submit(client, dataset):
    defaults = {"dataset_id": dataset.pk, "recipe": "texture"}
    return lambda **body: client.post("/api/experiments", defaults | body, JSON)


def test_every_operation_keeps_the_rules_of_the_pages(
    submit, dataset, model, member, viewer, teammate
):
    ids = {
        "experiments": submit().json()["id"],
        "models": model.pk,
        "jobs": (batch := batches.start_dataset(model, dataset.current, owner=member)).job_id,
        "batches": batch.pk,
    }
    callers = {"stranger": Client(), "viewer": caller(viewer), "teammate": caller(teammate)}
    for method, path in OPERATIONS:
        url = path.replace("/1", f"/{ids.get(path.split('/')[2], 1)}")
        expected = {"stranger": 401}
        if method != "get" and not path.endswith(VIEWERS_MAY_POST):
            expected["viewer"] = 403
        if OWNERS_ONLY.search(f"{method} {path}"):
            expected["teammate"] = 403
        statuses = {
            who: client.generic(method.upper(), url, '{"threshold": 0}', JSON).status_code
            for who, client in callers.items()
        }
        assert {who: n for who, n in statuses.items() if n in (401, 403)} == expected, path


def test_every_list_is_paged(client):
    for (method, path), operation in OPERATIONS.items():
        if method == "get":
            assert '"type": "array"' not in json.dumps(operation["responses"]), path
    whole, second = (client.get(f"/api/presets{q}").json() for q in ("", "?limit=1&offset=1"))
    assert second == {"items": whole["items"][1:2], "count": len(whole["items"])}
    assert client.get("/api/presets?limit=1001").status_code == 422


def test_the_main_job(client, image_folder, run_jobs, classify_worker):
    sent = client.post("/api/uploads", {"file": zipped(image_folder), "name": "Patterns"}).json()
    run_jobs()
    dataset_id = client.get(f"/api/uploads/{sent['id']}").json()["dataset_id"]
    assert client.get("/api/datasets").json()["items"][0]["classes"]["spots"] == 12

    body = {"dataset_id": dataset_id, "recipe": "texture", "settings": {"neighbours": 3}}
    url = f"/api/experiments/{client.post('/api/experiments', body, JSON).json()['id']}"
    assert client.get(f"{url}/result").status_code == 409
    run_jobs()
    experiment = client.get(url).json()
    assert experiment["recipe"]["classifier"]["neighbours"] == 3
    assert client.get(f"{url}/result").json()["accuracy"] == experiment["accuracy"] > 0.9
    job = client.get(f"{url}/jobs").json()["items"][0]
    assert "Finished" in client.get(f"/api/jobs/{job['id']}").json()["log"]

    images = {"images": [upload("spots", name="a.png"), upload("down", name="b.png")]}
    answers = client.post(f"/api/models/{experiment['model_id']}/classify", images).json()
    assert [(a["file"], a["label"]) for a in answers] == [("a.png", "spots"), ("b.png", "down")]


def test_a_cancelled_experiment_runs_nothing(client, submit, run_jobs):
    url = f"/api/experiments/{submit().json()['id']}"
    assert client.post(f"{url}/cancel").json()["state"] == "cancelled"
    run_jobs()
    assert client.get(url).json()["model_id"] is None


def test_a_presets_recipe_can_be_sent_back_whole(client, submit):
    recipes = {item["name"]: item["recipe"] for item in client.get("/api/presets").json()["items"]}
    assert submit(recipe=recipes["texture"]).json()["recipe"] == recipes["texture"]
    blocks = {block["kind"]: block for block in client.get("/api/blocks").json()["items"]}
    assert "neighbours" in blocks["knn"]["parameters"]["properties"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"recipe": "pyproject.toml"}, "There is no preset"),
        ({"recipe": {"features": {}}}, "features.branches"),
        ({"settings": {"colour": 1}}, "has no setting colour"),
        ({"split": "per-class:500"}, "across"),
        ({"dataset_id": 10**30}, "There is no data set"),
        ({"version": 7}, "with a version 7"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(submit, body, message):
    response = submit(**body)
    assert response.status_code == 400
    assert message in response.json()["detail"]


def test_classifying_with_no_worker_is_503(client, model):
    response = client.post(f"/api/models/{model.pk}/classify", {"images": upload()})
    assert response.status_code == 503
    assert "No classify worker" in response.json()["detail"]


def test_a_batch_is_scored_and_listed(client, model, tmp_path, run_jobs):
    archive = zipped(write_classes(tmp_path / "new", 2, first_seed=100))
    started = client.post(f"/api/models/{model.pk}/batches", {"file": archive}).json()
    url = f"/api/batches/{started['id']}"
    run_jobs()
    assert client.get(url).json()["score"]["accuracy"] == 1
    (row,) = client.get(f"{url}/answers?limit=1").json()["items"]
    assert (row["file"], row["label"], row["truth"]) == ("across/100.png", "across", "across")


def test_the_reference_takes_nothing_from_another_host(client_of, viewer):
    page = client_of(viewer).get("/api/docs").text
    assert "/static/ninja/swagger-ui-bundle.js" in page
    assert "//" not in page
