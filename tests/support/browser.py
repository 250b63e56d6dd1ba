"""Opening a report in a real browser: Chromium from the PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
DESKTOP = {"width": 1200, "height": 900}
PHONE = {"width": 375, "height": 740}


@contextmanager
def open_page(path):
    """The page at desktop width. Leaving asserts that it logged no error and asked for nothing."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("no chromium on the PATH; on Debian, `apt-get install chromium`")
    playwright = pytest.importorskip("playwright.sync_api")
    address = Path(path).resolve().as_uri()
    errors, requests = [], []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=ARGUMENTS)
        try:
            # Offline, so that a faulty page's requests are seen but never sent.
            page = browser.new_page(viewport=DESKTOP, offline=True)
            page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(address)
            yield page
        finally:
            browser.close()
    others = [url for url in requests if url.partition("#")[0] != address]
    assert not others, f"{path} asks for {others}"
    assert not errors, f"{path} logs errors: {errors}"


def assert_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    width = page.evaluate("document.documentElement.scrollWidth")
    assert width <= PHONE["width"], f"the page is {width} px wide on a {PHONE['width']} px screen"


def check_page(path, screenshot=None):
    """Assert no console errors, no requests and no sideways scrolling on a phone.

    `screenshot` is where to save a picture of the whole page at desktop width.
    """
    with open_page(path) as page:
        if screenshot is not None:
            page.screenshot(path=screenshot, full_page=True)
        assert_fits_a_phone(page)
