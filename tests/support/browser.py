"""Fixtures that drive Chromium. Import all three."""

import shutil

import pytest

_LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    # Playwright keeps an event loop running in this thread, so it must not outlive the module.
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=_LOOPBACK_ONLY)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all tests, since each new one is a new process, with a list of its problems."""
    page, problems = browser.new_page(), []
    near = ("file:", "data:", "http://127.0.0.1:")
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("request", lambda request: request.url.startswith(near) or problems.append(request.url))
    return page, problems


@pytest.fixture
def page(tab):
    """Fails its test on any error in the browser, and on any request that leaves this machine."""
    page, problems = tab
    problems.clear()
    page.set_viewport_size({"width": 1000, "height": 700})
    yield page
    page.goto("about:blank")
    assert problems == []
