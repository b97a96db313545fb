from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from classification.errors import InputError
from webapp.accounts.models import Role, User


def password_link(user: User) -> str:
    """The path at which this user can choose a password, once, within three days."""
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("accounts:welcome", args=[uid, default_token_generator.make_token(user)])


def first_admin_link() -> str | None:
    """The way into an installation in which no admin has a password yet."""
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    if any(admin.has_usable_password() for admin in admins):
        return None
    return password_link(admins.first() or User.objects.create_superuser("admin"))


@transaction.atomic
def change_role(user: User, role: Role) -> None:
    if role != Role.ADMIN:
        _require_another_admin(user)
    user.role = role
    user.save(update_fields=["role"])


@transaction.atomic
def remove_user(user: User) -> None:
    """What the user owned stays, and is the admins' to manage."""
    _require_another_admin(user)
    user.delete()


def _require_another_admin(user: User) -> None:
    admins = User.objects.select_for_update().filter(role=Role.ADMIN, is_active=True)
    if not any(admin != user and admin.has_usable_password() for admin in admins):
        raise InputError(f"{user} is the only admin who can sign in. Appoint another first.")
