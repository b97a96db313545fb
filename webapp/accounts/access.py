"""Who may use a view. Every view wears one of these decorators, outermost; a test holds it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from webapp.accounts.models import Role, User

__all__ = ["Request", "Role", "allow", "allow_owner", "managed", "public", "require_role"]

View = Callable[..., HttpResponseBase]


class Request(HttpRequest):
    """What a view receives once the user has signed in."""

    user: User
    htmx: HtmxDetails


@dataclass(frozen=True)
class Rule:
    role: Role | None  # None admits strangers
    owned: type[Model] | None = None


def public(view: View) -> View:
    return _guarded(view, Rule(None))


def allow(role: Role) -> Callable[[View], View]:
    """Admit this role and those above it."""
    return lambda view: _guarded(view, Rule(role))


def allow_owner(model: type[Model], role: Role = Role.MEMBER) -> Callable[[View], View]:
    """Admit admins, and the owner of the URL's `pk`. The view gets the object in place of `pk`."""
    return lambda view: _guarded(view, Rule(role, model))


def require_role(user: User, role: Role) -> None:
    if user.role < role:
        raise PermissionDenied(f"This needs the {role.label.lower()} role.")


def managed(request: Request, model: type[Model], pk: int) -> Any:
    """The object, if the user is its owner or an admin."""
    thing: Any = get_object_or_404(model, pk=pk)
    if not request.user.manages(thing):
        raise PermissionDenied("Only its owner or an admin can do this.")
    return thing


def _guarded(view: View, rule: Rule) -> View:
    @wraps(view)
    def guard(request: Request, **arguments: Any) -> HttpResponseBase:
        if rule.role is not None:
            if not request.user.is_authenticated:
                return _ask_to_sign_in(request)
            require_role(request.user, rule.role)
        if rule.owned is None:
            return view(request, **arguments)
        thing = managed(request, rule.owned, arguments.pop("pk"))
        return view(request, thing, **arguments)

    guard.rule = rule  # type: ignore[attr-defined]
    return guard


def _ask_to_sign_in(request: Request) -> HttpResponseBase:
    if request.htmx:  # it would follow a redirect and put the sign-in page inside the old one
        page = request.htmx.current_url_abs_path or "/"
        return HttpResponseClientRedirect(redirect_to_login(page).url)
    return redirect_to_login(request.get_full_path())
