import pytest
from django.test import Client
from django.urls import reverse

from tests.webapp.conftest import PASSWORD
from webapp.accounts.models import Role, User


def test_an_invited_user_chooses_a_password(client_of, admin):
    page = client_of(admin).post(reverse("accounts:users"), {"username": "qa", "role": Role.VIEWER})
    assert not User.objects.get(username="qa").has_usable_password()
    guest = Client()
    form = guest.get(page.context["link"]).url
    guest.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    invited = User.objects.get(username="qa")
    assert invited.check_password(PASSWORD)
    assert invited.role == Role.VIEWER


def test_a_new_role_applies_at_once(client_of, admin, member):
    promoted = client_of(member)
    client_of(admin).post(reverse("accounts:role", args=[member.pk]), {"role": Role.ADMIN})
    assert promoted.get(reverse("admin:index")).status_code == 200


@pytest.mark.parametrize("action", ["role", "remove"])
def test_the_last_admin_stays(client_of, admin, action):
    User.objects.create_superuser("invited")
    url = reverse(f"accounts:{action}", args=[admin.pk])
    page = client_of(admin).post(url, {"role": Role.MEMBER}, follow=True)
    assert "only admin" in page.text
    assert User.objects.get(pk=admin.pk).is_admin


def test_djangos_admin_adds_a_user(client_of, admin):
    form = {"username": "qa", "password1": PASSWORD, "password2": PASSWORD, "role": Role.MEMBER}
    client_of(admin).post(reverse("admin:accounts_user_add"), form)
    assert User.objects.get(username="qa").check_password(PASSWORD)
