"""Throwaway PostgreSQL and Redis servers on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

PATIENCE = 150  # seconds; only a failing test waits this long


def wait_for(condition, what="the condition", patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def postgres_folder():
    """Where PostgreSQL's programs are, which Debian keeps off the PATH. None if it is absent."""
    if shutil.which("pg_config"):
        folder = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        if (folder / "initdb").exists():
            return folder
    found = shutil.which("initdb")
    return found and Path(found).resolve().parent


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        wait_for(lambda: _listens(self.port), "Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class Postgres:
    def __init__(self):
        self.port = free_port()
        self.programs = postgres_folder()
        self.folder = tempfile.mkdtemp(prefix="sightbench-postgres-")
        self.options = {"cwd": self.folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"

    def start(self):
        options = ["-D", "data", "-F", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder]
        self.process = subprocess.Popen([self.programs / "postgres", *options], **self.options)
        wait_for(lambda: self.run("pg_isready").returncode == 0, "PostgreSQL")

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def run(self, program, *arguments):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "sightbench"]
        return subprocess.run([self.programs / program, *address, *arguments], capture_output=True)

    def create_database(self, name):
        self.run("createdb", name).check_returncode()
        return f"postgres://sightbench@127.0.0.1:{self.port}/{name}"

    def __enter__(self):
        options = ["-D", "data", "-U", "sightbench", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([self.programs / "initdb", *options], check=True, **self.options)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
