"""How a worker makes sure that it shares the server's code, database and files."""

import secrets
from importlib.metadata import version
from pathlib import Path

from django.db import DatabaseError, connection

from classification.errors import InputError
from classification.files import home, written
from webapp.jobs.models import Installation

VERSION = version("sightbench")


def register() -> None:
    """The token is new at each start of the server, so an old copy of the folder lacks it."""
    token = secrets.token_hex(16)
    with written(_token_path()) as temporary:
        temporary.write_text(token)
    Installation.objects.update_or_create(pk=1, defaults={"version": VERSION, "home_token": token})


def verify() -> None:
    try:
        has_tables = Installation._meta.db_table in connection.introspection.table_names()
        server = Installation.objects.first() if has_tables else None
    except DatabaseError as error:
        raise unreachable(error) from error
    if server is None:
        raise InputError(
            "no server has used this database: run `sightbench serve` first, and give the worker "
            "the same SIGHTBENCH_HOME and SIGHTBENCH_DATABASE_URL"
        )
    verify_version()
    if not _token_path().exists() or _token_path().read_text() != server.home_token:
        raise InputError(
            f"{home()} is not the server's folder: set SIGHTBENCH_HOME to the shared mount"
        )


def verify_version() -> None:
    if other := Installation.objects.exclude(version=VERSION).first():
        raise InputError(
            f"this worker is version {VERSION} but the server is {other.version}: "
            "install the same version on both"
        )


def unreachable(error: DatabaseError) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"cannot use the database: {cause}")


def _token_path() -> Path:
    return home() / "home-token"
