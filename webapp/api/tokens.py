"""Issuing and recognising tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from webapp.accounts.models import User
from webapp.api.models import Token

PREFIX = "sb_"  # so that a scanner can tell a leaked one
USE_RESOLUTION = timedelta(minutes=1)  # spares most requests a write


def issue(owner: User, name: str) -> str:
    """The secret, which can never be read again."""
    secret = PREFIX + secrets.token_urlsafe(32)
    Token.objects.create(owner=owner, name=name, digest=_digest(secret))
    return secret


def owner_of(secret: str) -> User | None:
    matching = Token.objects.filter(digest=_digest(secret), owner__is_active=True)
    token = matching.select_related("owner").first()
    if token and not (token.used_at and timezone.now() - token.used_at < USE_RESOLUTION):
        Token.objects.filter(pk=token.pk).update(used_at=timezone.now())
    return token.owner if token else None


def _digest(secret: str) -> str:
    """A fast hash is enough: 256 random bits cannot be guessed."""
    return hashlib.sha256(secret.encode()).hexdigest()
