"""Playwright on the system's Chromium, and a website for it to visit."""

import os
import shutil
import subprocess
import threading
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from tests.browser.website import Gate, Website, listening
from tests.support.processes import environment
from tests.support.tools import tool

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
PATIENCE_MS = 30_000  # only keeps a broken test from hanging

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def launch():
    """Starts a Chromium, with Playwright's options."""
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no Chromium on PATH")
    with sync_playwright() as playwright:
        args = ["--disable-gpu", "--disable-quic"]
        yield partial(playwright.chromium.launch, executable_path=program, args=args)


@pytest.fixture(scope="session")
def browser(launch):
    # Visitors have the back/forward cache, which Playwright turns off.
    return launch(ignore_default_args=["--disable-back-forward-cache"])


@pytest.fixture
def new_context(browser):
    """Makes a browser profile, with Playwright's options. An uncaught error fails the test."""
    contexts, errors = [], []

    def make(**options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda event: errors.append(event.error))
        return context

    yield make
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def context(new_context):
    return new_context()


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture
def gate(api):
    return Gate(api.app)


@pytest.fixture
def website(api, gate):
    with listening(api.app) as service_port:
        site = Website(api, f"http://127.0.0.1:{service_port}")
        with listening(site) as port:
            site.open_on(port)
            yield site


@pytest.fixture(scope="session")
def apps(tmp_path_factory):
    """The folder `apps`, with its packages installed: axe, React and Vue."""
    folder = tmp_path_factory.mktemp("npm") / "apps"
    shutil.copytree(Path(__file__).with_name("apps"), folder, ignore=lambda *_: ["node_modules"])
    command = [tool("npm"), "ci", "--no-audit", "--prefer-offline"]
    subprocess.run(command, cwd=folder, env=environment(), check=True, capture_output=True)
    return folder


@pytest.fixture
def service(api):
    """`api`'s app on a port. A `Site` is for one thread at a time, so requests take turns."""
    turn, answer = threading.Lock(), api.app.wsgi_app

    def in_turn(environ, start_response):
        with turn:
            return answer(environ, start_response)

    api.app.wsgi_app = in_turn
    server = make_server("127.0.0.1", 0, api.app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


@pytest.fixture
def tab(api, service, new_context):
    """Signed in. It fails on a dialog, a breach of the policy or a request to another host."""
    tab, faults = new_context(base_url=service).new_page(), []
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    tab.on("request", lambda sent: sent.url.startswith(service) or faults.append(sent.url))
    tab.goto("/dashboard")
    tab.get_by_label("Secret key").fill(api.key)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab.get_by_role("button", name="Sign out")).to_be_visible()
    yield tab
    assert faults == []
