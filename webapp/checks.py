"""Django system checks for settings that would fail later, and less clearly."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.checks import Error, register

SCHEMES = {
    "SIGHTBENCH_URL": ("PUBLIC_URL", ("http", "https")),
    "SIGHTBENCH_BROKER_URL": ("BROKER_URL", ("redis", "rediss", "memory")),
}


@register()
def urls_are_usable(**_: Any) -> list[Error]:
    errors = [
        Error(
            f"{variable} must start with {schemes[0]}:// or {schemes[1]}://", id="sightbench.E001"
        )
        for variable, (setting, schemes) in SCHEMES.items()
        if (url := getattr(settings, setting)) and urlsplit(url).scheme not in schemes
    ]
    if urlsplit(settings.PUBLIC_URL).path:
        errors.append(Error("SIGHTBENCH_URL must have no path", id="sightbench.E002"))
    return errors
