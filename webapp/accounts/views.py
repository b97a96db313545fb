from django.contrib import messages
from django.contrib.auth import views as auth
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.http import require_POST

from classification.errors import InputError
from webapp.accounts import services
from webapp.accounts.access import Request, Role, allow, public
from webapp.accounts.forms import NewUserForm, RoleForm
from webapp.accounts.models import User


class PasswordChange(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = reverse_lazy("home")
    success_message = "Your password is changed."


class Welcome(auth.PasswordResetConfirmView):
    template_name = "accounts/welcome.html"
    success_url = reverse_lazy("home")
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"


login = public(auth.LoginView.as_view(template_name="accounts/login.html"))
logout = public(auth.LogoutView.as_view())
welcome = public(Welcome.as_view())
password = allow(Role.VIEWER)(PasswordChange.as_view())


@allow(Role.ADMIN)
def users(request: Request) -> HttpResponse:
    form = NewUserForm(request.POST or None)
    if form.is_valid():
        return _show_link(request, User.objects.create_user(**form.cleaned_data))
    context = {"form": form, "users": User.objects.all(), "roles": Role.choices}
    return render(request, "accounts/users.html", context)


@allow(Role.ADMIN)
@require_POST
def link(request: Request, pk: int) -> HttpResponse:
    return _show_link(request, get_object_or_404(User, pk=pk))


@allow(Role.ADMIN)
@require_POST
def role(request: Request, pk: int) -> HttpResponse:
    user, form = get_object_or_404(User, pk=pk), RoleForm(request.POST)
    if form.is_valid():
        try:
            services.change_role(user, Role(form.cleaned_data["role"]))
            messages.success(request, f"{user}’s role is now {user.get_role_display().lower()}.")
        except InputError as error:
            messages.error(request, str(error))
    return redirect("accounts:users")


@allow(Role.ADMIN)
@require_POST
def remove(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    try:
        services.remove_user(user)
        messages.success(request, f"{user} is removed. Their data sets and models remain.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("accounts:users")


def _show_link(request: Request, user: User) -> HttpResponse:
    url = request.build_absolute_uri(services.password_link(user))
    return render(request, "accounts/link.html", {"invited": user, "link": url})
