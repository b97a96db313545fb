import json
import re
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest

from tests.live import inside
from tests.live.installation import Site
from tests.live.servers import wait_for


def fetch(url, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, headers=headers))
    except urllib.error.HTTPError as response:
        return response


def test_a_fresh_server_is_healthy_on_loopback_alone(site):
    wait_for(lambda: json.load(fetch(f"{site.url}/health"))["healthy"], "health")
    sockets = [c for p in site.family() for c in p.net_connections() if c.status == "LISTEN"]
    assert [tuple(socket.laddr) for socket in sockets] == [("127.0.0.1", site.port)]
    assert fetch(f"{site.url}/static/plotly/plotly.min.js").status == 200


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_only_the_compute_and_classify_workers_load_torch(site):
    wait_for(lambda: len(site.call(inside.workers, is_ready=True)) == 3, "the workers")
    loaded = {p.pid for p in site.family() if "libtorch" in Path(f"/proc/{p.pid}/maps").read_text()}
    needed = site.call(inside.workers, queue__in=["compute", "classify"])
    assert loaded == {worker.pid for worker in needed}


def test_no_module_of_the_web_application_imports_torch():
    script = """
import pkgutil, sys, webapp.serve
webapp.serve.setup()
for module in pkgutil.walk_packages(webapp.__path__, "webapp."):
    if not module.name.startswith("webapp.commands"):
        __import__(module.name)
        assert "torch" not in sys.modules, module.name
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_port_in_use_is_one_line(site):
    refused = site.run("serve", "--port", str(site.port))
    assert refused.returncode == 2
    assert re.fullmatch(r".*cannot listen on 127\.0\.0\.1.*\n", refused.stderr)


def test_the_documented_set_up_behind_a_proxy(site, tmp_path):
    with Site(tmp_path, SIGHTBENCH_URL="https://sightbench.example.org") as proxied:
        check = proxied.run("manage", "check", "--deploy", "--fail-level", "WARNING")
        assert check.returncode == 0, check.stderr
        proxied.serve("--no-workers")
        assert proxied.first_link().startswith("https://sightbench.example.org/welcome/")
        headers = {"Host": "sightbench.example.org", "X-Forwarded-Proto": "https"}
        page = fetch(f"{proxied.url}/login/", **headers)
        assert "Secure" in page.headers["Set-Cookie"]
        assert "max-age" in page.headers["Strict-Transport-Security"]
        assert not psutil.Process(proxied.server.pid).children()
        keys = [installation.home / "secret-key" for installation in (site, proxied)]
        assert keys[0].read_text() != keys[1].read_text()
        assert keys[0].stat().st_mode & 0o077 == 0
