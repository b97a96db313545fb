"""What the commands `serve`, `worker` and `manage` do."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence

import django
import psutil
import waitress
from django.conf import settings
from django.core.management import call_command, execute_from_command_line
from django.db import DatabaseError
from filelock import FileLock

from classification.errors import InputError
from webapp import processes

THREADS = 32  # a request to classify holds one while it waits for the worker
REFUSED = 2  # the exit status of a supervisor that will not start, and has said why
EVERY_ADDRESS = ("0.0.0.0", "::")


def setup() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    try:
        django.setup()
    except OSError as error:
        raise InputError(f"cannot use SIGHTBENCH_HOME: {error}") from error


def manage(arguments: Sequence[str]) -> None:
    setup()
    execute_from_command_line(["sightbench manage", *arguments])


def work(queues: Sequence[str] = (), devices: Sequence[str] = ()) -> None:
    """Become the supervisor, which is started by name because imports run the other way."""
    options = [*(f"--queue={queue}" for queue in queues), *_device_options(devices)]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "workers", *options])


def serve(host: str, port: int, devices: Sequence[str] = (), *, workers: bool = True) -> None:
    stop = processes.stop_request()
    listener = _listen(host, port)
    setup()
    _prepare_database()
    supervisor = processes.spawn("workers", *_device_options(devices)) if workers else None
    settings.ALLOWED_HOSTS += _names_of(host)
    _start_web_server(listener)
    _announce(host, listener.getsockname()[1])
    _keep_watch(supervisor, devices, stop)


def _device_options(devices: Sequence[str]) -> list[str]:
    return [f"--device={device}" for device in devices]


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port}: {error}") from error


def _prepare_database() -> None:
    from webapp.jobs import installation

    try:
        with FileLock(settings.HOME / "migrate.lock"):
            call_command("migrate", verbosity=0, skip_checks=False)
            installation.register()
    except DatabaseError as error:
        raise installation.unreachable(error) from error


def _names_of(host: str) -> list[str]:
    """What a browser may call a server that listens on this address."""
    if host not in EVERY_ADDRESS:
        return [_bracketed(host)]
    addresses = [
        _bracketed(address.address)
        for interface in psutil.net_if_addrs().values()
        for address in interface
        if address.family in (socket.AF_INET, socket.AF_INET6)
    ]
    return [socket.gethostname(), f"{socket.gethostname()}.local", *addresses]


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _start_web_server(listener: socket.socket) -> None:
    from webapp.wsgi import application

    proxy = {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }
    server = waitress.create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=settings.MAX_REQUEST_BYTES,
        ident="Sightbench",
        **(proxy if settings.TRUSTED_PROXY else {}),
    )
    threading.Thread(target=server.run, daemon=True).start()


def _announce(host: str, port: int) -> None:
    from webapp.accounts.services import first_admin_link

    name = socket.gethostname() if host in EVERY_ADDRESS else _bracketed(host)
    url = settings.PUBLIC_URL or f"http://{name}:{port}"
    lines = [f"Sightbench is running at {url} (Ctrl-C stops it)", f"Its files: {settings.HOME}"]
    if link := first_admin_link():
        lines += ["", "Open this link to set the admin's password. It works once.", url + link]
    print(*lines, sep="\n", flush=True)


def _keep_watch(
    supervisor: subprocess.Popen[bytes] | None, devices: Sequence[str], stop: threading.Event
) -> None:
    """Restart the supervisor if it dies. Notice lost workers even when no supervisor is left."""
    from webapp.jobs.recovery import Sweeper, surviving_outages

    sweeper = Sweeper()
    while not stop.wait(1):
        with surviving_outages():
            sweeper.sweep()
        if supervisor and supervisor.poll() == REFUSED:
            raise SystemExit(REFUSED)
        if supervisor and supervisor.poll() is not None:
            supervisor = processes.spawn("workers", *_device_options(devices))
    if supervisor:
        supervisor.communicate()  # closes its input, which it takes as the order to stop
