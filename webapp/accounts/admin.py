from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import Group

from webapp.accounts.access import Request
from webapp.accounts.models import User

admin.site.unregister(Group)  # roles take their place


@admin.register(User)
class UserAdmin(DjangoUserAdmin):
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = ["role", "is_active"]
    search_fields = ["username"]
    filter_horizontal = []
    fieldsets = [(None, {"fields": ["username", "password", "role", "is_active"]})]
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2", "role"]})]

    # Admins can neither demote nor delete themselves here, so one always remains.

    def get_readonly_fields(self, request: Request, obj: User | None = None) -> list[str]:  # type: ignore[override]
        return ["role", "is_active"] if obj == request.user else []

    def has_delete_permission(self, request: Request, obj: User | None = None) -> bool:  # type: ignore[override]
        return obj != request.user
