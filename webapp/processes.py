"""Child processes that never outlive their parent, even one that is killed outright."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping

TETHERED = "SIGHTBENCH_TETHERED"


def spawn(
    module: str, *arguments: str, env: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Run a module of ours, whose standard input closes when this process ends."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        env={**os.environ, **(env or {}), TETHERED: "1"},
        process_group=0,  # Ctrl-C reaches the parent alone, which stops its children in order
    )


def when_orphaned(action: Callable[[], object]) -> None:
    """In a process that `spawn` started, call `action` as soon as the parent is gone."""

    def watch() -> None:
        os.read(0, 1)
        action()

    if os.environ.pop(TETHERED, None):
        threading.Thread(target=watch, daemon=True).start()


def stop_request() -> threading.Event:
    """An event that Ctrl-C, SIGTERM or the loss of the parent sets."""
    stop = threading.Event()

    def set_aside(*_: object) -> None:
        # The handler may interrupt `stop.wait` while that holds the event's lock.
        threading.Thread(target=stop.set).start()

    signal.signal(signal.SIGINT, set_aside)
    signal.signal(signal.SIGTERM, set_aside)
    when_orphaned(stop.set)
    return stop
