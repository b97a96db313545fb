from typing import Any, ClassVar, Protocol

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = 1
    MEMBER = 2
    ADMIN = 3


class Owned(Protocol):
    owner_id: Any


class UserManager(BaseUserManager["User"]):
    def create_user(
        self, username: str, password: str | None = None, role: Role = Role.MEMBER
    ) -> User:
        user = self.model(username=self.model.normalize_username(username), role=role)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, username: str, password: str | None = None) -> User:
        return self.create_user(username, password, Role.ADMIN)


class User(AbstractBaseUser):
    username = models.CharField(
        max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    role = models.PositiveSmallIntegerField(
        choices=Role,
        default=Role.MEMBER,
        help_text="Viewers read and classify. Members also upload and submit.",
    )
    is_active = models.BooleanField("may sign in", default=True)
    last_served_at = models.DateTimeField(null=True, editable=False)  # by a worker

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["username"]

    @property
    def is_member(self) -> bool:
        return self.role >= Role.MEMBER

    @property
    def is_admin(self) -> bool:
        return self.role >= Role.ADMIN

    def manages(self, thing: Owned) -> bool:
        """Whether this user may change, cancel or delete the thing."""
        return self.is_admin or thing.owner_id == self.pk

    # Django's admin asks these; the role answers them all.

    is_staff = is_superuser = is_admin

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_admin

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_admin
