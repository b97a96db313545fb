from django.contrib import admin
from django.http import HttpRequest

from webapp.api.models import Token


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin):
    """Admins revoke tokens here. Only their owners make them."""

    list_display = ["name", "owner", "created_at", "used_at"]
    readonly_fields = ["owner"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
