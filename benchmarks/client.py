"""A throwaway installation, and a user of its REST API."""

import json
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from urllib3 import encode_multipart_formdata

from tests.live.installation import Site
from tests.live.servers import PATIENCE, Redis, wait_for


class Client:
    def __init__(self, site: Site) -> None:
        self.site, self.token = site, site.call(new_token)

    def get(self, path: str) -> Any:
        return self._send(path, None, "")

    def post(self, path: str, **fields: Any) -> Any:
        return self._send(path, json.dumps(fields).encode(), "application/json")

    def upload(self, path: str, **files: tuple[str, bytes]) -> Any:
        return self._send(path, *encode_multipart_formdata(files))

    def finished(self, path: str) -> Any:
        wait_for(lambda: self.get(path)["state"] not in ("queued", "running"), path, 10 * PATIENCE)
        thing = self.get(path)
        assert thing["state"] == "done", thing["error"]
        return thing

    def classify(self, model: int, image: Path) -> tuple[float, dict[str, Any]]:
        """The seconds from upload to answer, and the answer."""
        file = (image.name, image.read_bytes())
        started = time.perf_counter()
        (answer,) = self.upload(f"models/{model}/classify", images=file)
        assert not answer["error"], answer["error"]
        return time.perf_counter() - started, answer

    def _send(self, path: str, body: bytes | None, content_type: str) -> Any:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        request = urllib.request.Request(f"{self.site.url}/api/{path}", body, headers)
        with urllib.request.urlopen(request, timeout=PATIENCE) as response:
            return json.load(response)


def new_token() -> str:
    """Runs inside the installation."""
    from webapp.accounts.models import User
    from webapp.api.tokens import issue

    return issue(User.objects.create_user("benchmark"), "benchmark")


@contextmanager
def serving(broker: str) -> Iterator[Client]:
    with ExitStack() as stack:
        url = stack.enter_context(Redis()).url if broker == "redis" else ""
        folder = stack.enter_context(TemporaryDirectory())
        yield Client(stack.enter_context(Site(folder, SIGHTBENCH_BROKER_URL=url)).serve())
