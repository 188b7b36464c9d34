import os
import sys
from pathlib import Path

import pytest

from tests.pages.visiting import Site

# A browser that calls its maker is slow to start on a closed network.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def chromium():
    program = Path(sys.executable).with_name("chromium")
    if not program.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("ops/setup --dev found no browser")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    # Not for the whole session: while it is open, this thread can run no event loop of its own.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def site(api):
    return Site(api)


@pytest.fixture
def tab(chromium, site):
    """A browser's tab, logged in with every scope. An error in its console fails the test."""
    with site.tab(chromium) as tab:
        yield tab


def pytest_itemcollected(item):
    if "chromium" in item.fixturenames:
        item.add_marker("browser")
