"""The pages' rules of access, for callers that bring a token or a session."""

from django.http import HttpRequest
from ninja.security import HttpBearer, SessionAuth

from webapp.accounts.access import require_role
from webapp.accounts.models import Role, User
from webapp.api import tokens


class Bearer(HttpBearer):
    def __init__(self, role: Role) -> None:
        super().__init__()
        self.role = role

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := tokens.owner_of(token):
            require_role(user, self.role)
            request.user = user
        return user


class Session(SessionAuth):
    """For trying requests out on the documentation page."""

    def __init__(self, role: Role) -> None:
        super().__init__()
        self.role = role

    def __call__(self, request: HttpRequest) -> User | None:
        # A stranger is told to bring a token, not that the CSRF check failed.
        if "Authorization" in request.headers or not isinstance(request.user, User):
            return None
        require_role(request.user, self.role)
        return super().__call__(request)


VIEWERS, MEMBERS = ([Bearer(role), Session(role)] for role in (Role.VIEWER, Role.MEMBER))
