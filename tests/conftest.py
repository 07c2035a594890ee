import os
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

# The suite tests the machine code, in the processes that it starts too. See test_plain_start.py.
os.environ["DRUNKARD_COMPILE_AT_ONCE"] = "1"

# The first example may wait for the compiler, so nothing is timed.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A test run started in the background ignores Ctrl-C, and the processes that it starts would too.
signal.signal(signal.SIGINT, signal.default_int_handler)

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium: the program that DRUNKARD_BROWSER names, or else one on the PATH."""
    from playwright.sync_api import sync_playwright

    on_path = filter(None, map(shutil.which, BROWSERS))
    program = os.environ.get("DRUNKARD_BROWSER") or next(on_path, None)
    if not program:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no Chromium was found: install it, or give its path as DRUNKARD_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(browser):
    """A new browser tab. The test fails if its page throws an error or asks for anything online."""
    faults = []

    def refuse(route):
        faults.append(f"it asked for {route.request.url}")
        route.abort()

    with browser.new_context() as context:
        context.route(lambda url: url.startswith(("http:", "https:")), refuse)
        page = context.new_page()
        page.on("pageerror", faults.append)
        yield page
    assert not faults
