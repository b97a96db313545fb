import pytest
from django.test import Client
from django.urls import reverse

from webapp.api.models import Token


def status_with(secret):
    return Client().get("/api/models", headers={"Authorization": f"Bearer {secret}"}).status_code


@pytest.fixture
def secret(client_of, viewer):
    return client_of(viewer).post(reverse("tokens:list"), {"name": "camera"}).context["secret"]


def test_a_token_is_shown_once_and_stored_only_as_a_hash(secret, client_of, viewer):
    assert (status_with(secret), status_with(secret[:-1])) == (200, 401)
    assert secret not in client_of(viewer).get(reverse("tokens:list")).text
    assert secret not in str(Token.objects.values().get())
    assert status_with(Token.objects.get().digest) == 401


def test_a_revoked_token_is_refused(secret, client_of, viewer):
    client_of(viewer).post(reverse("tokens:revoke", args=[Token.objects.get().pk]))
    assert status_with(secret) == 401


def test_a_disabled_users_token_is_refused(secret, viewer):
    viewer.is_active = False
    viewer.save()
    assert status_with(secret) == 401


def test_a_session_needs_its_csrf_token(client_of, member):
    client = client_of(member)
    client.handler.enforce_csrf_checks = True
    assert client.get("/api/models").status_code == 200
    assert client.post("/api/experiments/1/cancel").status_code == 403
