"""The page on which users make and revoke their tokens."""

from django.contrib import messages
from django.forms import modelform_factory
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webapp.accounts.access import Request, Role, allow, allow_owner
from webapp.api.models import Token
from webapp.api.tokens import issue

TokenForm = modelform_factory(Token, fields=["name"])


@allow(Role.VIEWER)
@never_cache
def tokens(request: Request) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        form, secret = TokenForm(), issue(request.user, form.cleaned_data["name"])
    context = {"form": form, "secret": secret, "tokens": Token.objects.filter(owner=request.user)}
    return render(request, "api/tokens.html", context)


@allow_owner(Token, Role.VIEWER)
@require_POST
def revoke(request: Request, token: Token) -> HttpResponse:
    token.delete()
    messages.success(request, f"Revoked {token}.")
    return redirect("tokens:list")
