import shutil

import pytest

from tests.live import inside
from tests.live.installation import Site
from tests.live.servers import PATIENCE, Postgres, Redis, postgres_folder


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """One `sightbench serve` with default settings, shared by the tests: use names of your own."""
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site.serve()


@pytest.fixture(scope="session")
def redis():
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on the PATH")
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    if not postgres_folder():
        pytest.skip("PostgreSQL's initdb is neither on the PATH nor known to pg_config")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")  # Playwright's event loop keeps Django's ORM from this thread
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def blank_page(browser):
    """Opens a page on a site, signed out. A script error on it fails the test."""
    contexts, errors = [], []

    def open_on(site):
        contexts.append(browser.new_context(base_url=site.url))
        contexts[-1].set_default_timeout(PATIENCE * 1000)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        return page

    yield open_on
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(blank_page, site):
    """A page on the shared site, signed in as the admin."""
    page = blank_page(site)
    session = site.call(inside.sign_in, "admin")
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
    return page
