from datetime import timedelta

from axes.models import AccessAttempt
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.webapp.conftest import PASSWORD
from webapp.accounts.services import first_admin_link


def sign_in(username, password=PASSWORD, address="10.0.0.1"):
    form = {"username": username, "password": password}
    return Client(REMOTE_ADDR=address).post(reverse("accounts:login"), form).status_code


def test_the_first_link_sets_the_admins_password_once(client, db):
    link = first_admin_link()
    assert sign_in("admin", "admin") == 200
    form = client.get(link).url
    client.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert client.get(reverse("accounts:users")).status_code == 200
    assert "no longer works" in Client().get(link, follow=True).text
    assert first_admin_link() is None
    assert sign_in("admin") == 302


def test_guessing_locks_that_name_at_that_address_for_a_while(member, teammate):
    for _ in range(5):
        sign_in("member", "guess")
    assert sign_in("member") == 429
    assert sign_in("teammate") == 302
    assert sign_in("member", address="10.0.0.2") == 302
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert sign_in("member") == 302


def test_htmx_is_sent_to_sign_in_and_back_to_its_page(client, db):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/jobs/1/"}
    response = client.get(reverse("jobs:panel", args=[1]), headers=headers)
    assert response["HX-Redirect"] == "/login/?next=/jobs/1/"
