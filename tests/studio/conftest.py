import os
import shutil
from threading import Thread

import httpx
import pytest

from penbot.studio.server import Studio

QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def studio(private_home):
    served = Studio(port=0)
    thread = Thread(target=served.serve)
    thread.start()
    yield served
    served.stop()
    thread.join()


@pytest.fixture
def api(studio):
    """A client whose paths start at the API, with the token."""
    origin, token = studio.address.split("/?token=")
    with httpx.Client(base_url=f"{origin}/{token}/api/", trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    assert program, "CI needs Chromium"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET_FLAGS, "--disable-gpu"])


@pytest.fixture
def tabs(browser, studio):
    """Opens a view in a new tab. Any script error, breach of the page's policy or outside request fails the test."""
    context, faults = browser.new_context(viewport={"width": 1360, "height": 860}), []
    context.set_default_timeout(60_000)
    origin = studio.address.partition("/?")[0]
    context.on("weberror", lambda error: error.error.name == "Refusal" or faults.append(error.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda request: origin in request.url or faults.append(request.url))

    def open_tab(view):
        page = context.new_page()
        page.goto(f"{studio.address}#{view}")
        return page

    yield open_tab
    context.close()
    assert not faults
