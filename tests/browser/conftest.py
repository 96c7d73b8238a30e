"""Playwright on the system's Chromium, and a website for it to visit."""

import os
import shutil
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.website import Gate, Website, listening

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
