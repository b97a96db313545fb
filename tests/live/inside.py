"""What tests do and read inside a live installation, through `Site.call`."""

from django.test import Client

from webapp.accounts.models import User


def sign_in(username):
    client = Client()
    client.force_login(user(username), "django.contrib.auth.backends.ModelBackend")
    return client.cookies["sessionid"].value


def user(username):
    return User.objects.filter(username=username).first() or User.objects.create_user(username)
