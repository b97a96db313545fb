"""Walks the URL table, so that a new route is tried by every role without anyone listing it."""

import re
import shutil
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

import pytest
from django.core.files import File
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from classification.recipe_files import load_recipe
from tests.webapp.jobs.handlers import worker
from webapp.accounts.models import Role
from webapp.api.models import Token
from webapp.classifiers import batches
from webapp.datasets.models import Dataset, Image
from webapp.datasets.uploads import import_file
from webapp.experiments import services as experiments
from webapp.experiments.models import FeatureConfig, Sweep

# The policy, stated apart from the views. Opening a route wider means adding it here.
PUBLIC = {"health", "accounts:login", "accounts:logout", "accounts:welcome"}
VIEWERS_ACTIONS = {
    *("classifiers:classify", "classifiers:explain", "classifiers:warm"),
    *("jobs:cancel", "jobs:retry", "tokens:revoke"),  # of their own
}
MARKUP = "<marquee>"  # in the name of everything that a user names
GUARDED_WORDS = "delete|remove|cancel|retry|rename|relabel|edit|stop|front|drain|resume|role"


def routes(patterns=None, namespaces=(), parameters=()):
    """Each route's full name, its view and the names of its parameters."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        names = (*parameters, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            inner = (*namespaces, entry.namespace) if entry.namespace else namespaces
            yield from routes(entry.url_patterns, inner, names)
        else:
            yield ":".join((*namespaces, entry.name or "")), entry.callback, names


def pages():
    """Django's admin and the API guard themselves. The API's own tests walk its operations."""
    return [route for route in routes() if not route[0].startswith(("admin:", "api"))]


@pytest.fixture
def address(member, image_folder, run_jobs):
    """Gives a route's URL. The first of each thing exists and is the member's."""
    (image_folder / "down" / "0.png").rename(image_folder / "down" / f"{MARKUP}.png")
    (image_folder / "down").rename(image_folder / MARKUP)
    with Path(shutil.make_archive(image_folder, "zip", image_folder)).open("rb") as file:
        import_file(File(file, name="patterns.zip"), owner=member, name=MARKUP)
    run_jobs()
    version, recipe = Dataset.objects.get().current, load_recipe("texture")
    run = experiments.submit(owner=member, version=version, recipe=recipe, method=MARKUP)
    run_jobs()
    batches.start_dataset(run.model, version, owner=member)
    run_jobs()
    Sweep.objects.create(name=MARKUP, owner=member).experiments.add(run)
    FeatureConfig.objects.create(name=MARKUP, owner=member, features=run.recipe["features"])
    Token.objects.create(name=MARKUP, owner=member)
    worker()
    values = {"key": Image.objects.first().key, "name": "texture-fusion", "app_label": "jobs"}

    def address(name, parameters):
        return reverse(name, kwargs={p: values.get(p, 1) for p in parameters})

    return address


@pytest.fixture
def clients(viewer, member, teammate, admin, client_of):
    users = {"viewer": viewer, "member": teammate, "owner": member, "admin": admin}
    return {"anonymous": Client(), **{who: client_of(user) for who, user in users.items()}}


@contextmanager
def undone(client):
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    client.cookies = cookies


def admitted(rule):
    if rule.role is None:
        return {"anonymous", "viewer", "member", "owner", "admin"}
    by_role = {
        Role.VIEWER: {"viewer", "member", "owner", "admin"},
        Role.MEMBER: {"member", "owner", "admin"},
        Role.ADMIN: {"admin"},
    }[rule.role]
    return by_role & {"owner", "admin"} if rule.owned else by_role


def is_refusal(response):
    to_login = response.status_code == 302 and "login/?next=" in response.url
    return to_login or response.status_code in (401, 403)


def shows_markup(response):
    is_page = not response.streaming and "html" in response.get("Content-Type", "")
    return is_page and MARKUP in response.text


def test_every_route_has_a_rule_that_fits_the_policy():
    rules = {name: getattr(view, "rule", None) for name, view, _ in pages()}
    assert [name for name, rule in rules.items() if rule is None] == []
    assert {name for name, rule in rules.items() if rule.role is None} == PUBLIC
    loose = [name for name, rule in rules.items() if not rule.owned and rule.role != Role.ADMIN]
    assert [name for name in loose if re.search(GUARDED_WORDS, name)] == []


def test_every_page_admits_exactly_those_whom_its_rule_names(address, clients):
    wrong, viewers_actions = [], set()
    for name, view, parameters in pages():
        for who, client in clients.items():
            for method in ("get", "post"):
                with undone(client):
                    response = getattr(client, method)(address(name, parameters))
                if is_refusal(response) == (who in admitted(view.rule)):
                    wrong.append((name, who, method, response.status_code))
                if (
                    response.status_code == 405
                    and method == "get"
                    and view.rule.role == Role.VIEWER
                ):
                    viewers_actions.add(name)
                assert not shows_markup(response), name
    assert wrong == []
    assert viewers_actions == VIEWERS_ACTIONS


def test_djangos_admin_is_for_admins_and_all_its_pages_open(address, clients):
    for name, _, parameters in routes():
        if not name.startswith("admin:") or name in ("admin:", "admin:login", "admin:logout"):
            continue
        url = address(name, parameters)
        for who, client in clients.items():
            response = client.get(url)  # an error in a page raises
            assert not shows_markup(response), name
            if who != "admin":
                assert is_refusal(response), (name, who)
            elif name.endswith("_changelist"):
                assert response.status_code == 200, name
