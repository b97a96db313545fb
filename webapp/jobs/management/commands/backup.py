import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from classification.files import PARTIAL, home

RECREATED = shutil.ignore_patterns("cache", "*.sqlite3*", "*.lock")  # at the top of the folder


class Command(BaseCommand):
    help = "Copy the database and every file that cannot be recomputed. The server may be running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("target", type=Path, help="a folder that does not exist yet")

    def handle(self, *_: Any, target: Path, **options: Any) -> None:
        target = target.resolve()
        if target.exists() or target.is_relative_to(home()):
            raise CommandError(f"{target} must be a new folder outside {home()}", returncode=2)
        unfinished = target.with_name(f"{target.name}.partial-{os.getpid()}")
        try:
            unfinished.mkdir(mode=0o700, parents=True)
            # Files are written before the rows that name them, so the database goes first.
            _copy_database(unfinished)
            shutil.copytree(home(), unfinished, ignore=_left_out, dirs_exist_ok=True)
            unfinished.chmod(0o700)
            unfinished.rename(target)
        except (OSError, sqlite3.Error, subprocess.CalledProcessError) as error:
            shutil.rmtree(unfinished, ignore_errors=True)
            raise CommandError(f"no backup was made: {error}") from error
        self.stdout.write(f"Backed up to {target}")


def _left_out(folder: str, names: list[str]) -> set[str]:
    partial = {name for name in names if name.endswith(PARTIAL)}
    return partial | (RECREATED(folder, names) if Path(folder) == home() else set())


def _copy_database(folder: Path) -> None:
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(folder / "sightbench.sqlite3")) as copy:
            connection.connection.backup(copy)
        return
    # pg_dump takes the same options as psql, which Django knows how to address.
    dump = ["--format=custom", f"--file={folder / 'database.dump'}"]
    command, env = connection.client.settings_to_cmd_args_env(connection.settings_dict, dump)
    subprocess.run(["pg_dump", *command[1:]], env={**os.environ, **(env or {})}, check=True)
