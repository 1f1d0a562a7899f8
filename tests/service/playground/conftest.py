import gc
import shutil
import warnings

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import TIMEOUT_S


# Not for the session: Playwright holds this thread's event loop, which async tests need.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the playground's browser tests need chromium on PATH")
    expect.set_options(timeout=1000 * TIMEOUT_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A fresh tab. An exception in it, or a breach of its security policy, fails the test."""
    faults = []
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(
        viewport={"width": 1440, "height": 900}, permissions=permissions, reduced_motion="reduce"
    ) as context:
        context.set_default_timeout(1000 * TIMEOUT_S)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults


@pytest.fixture(autouse=True)
def late_connections():
    """A browser may connect just as a server stops, and asyncio then leaves that socket to the collector."""
    yield
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        gc.collect()
