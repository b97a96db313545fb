"""A real installation in a folder of its own, as an admin would start and stop it."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import urllib.request
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from tests.live.servers import PATIENCE, free_port, wait_for

COMMAND = Path(sys.executable).with_name("sightbench")


class Site:
    def __init__(self, folder, **variables):
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.log = self.folder / "output.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SIGHTBENCH_")}
        self.env = {**inherited, "SIGHTBENCH_HOME": str(self.home), **variables}
        self.processes = []
        self._inside = ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), _enter, (self.env,)
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log.touch()

    def serve(self, *options):
        before = self.output().count("is running at")
        self.server = self.launch("serve", "--port", str(self.port), *options)

        def has_started():
            assert self.server.poll() is None, self.output()
            return self.output().count("is running at") > before

        wait_for(has_started, "the server")
        return self

    def launch(self, *arguments, **variables):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [COMMAND, *arguments],
                env=self.env | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
            )
        self.processes.append(process)
        return process

    def run(self, *arguments, **variables):
        options = {"capture_output": True, "text": True, "timeout": PATIENCE}
        return subprocess.run([COMMAND, *arguments], env=self.env | variables, **options)

    def call(self, function, *arguments, **options):
        """Call a module-level function in a process that has this installation's database."""
        return self._inside.submit(_call, function, arguments, options).result(PATIENCE)

    def output(self):
        return self.log.read_text()

    def is_healthy(self):
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/health") as response:
            return response.status == 200
        return False

    def first_link(self):
        return re.findall(r"http\S+/welcome/\S+", self.output())[-1]

    def family(self):
        """Every process that this installation's commands are running."""
        roots = [psutil.Process(p.pid) for p in self.processes if p.poll() is None]
        return [process for root in roots for process in (root, *root.children(recursive=True))]

    def stop(self):
        family = self.family()
        for process in self.processes:
            process.send_signal(signal.SIGINT)
        try:
            for process in self.processes:
                process.wait(60)
        finally:
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._inside.shutdown(cancel_futures=True)
        self.stop()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _enter(env):
    os.environ.clear()
    os.environ.update(env)
    import_module("webapp.serve").setup()


def _call(function, arguments, options):
    import_module("django.db").close_old_connections()
    return function(*arguments, **options)
