"""Opening a report in a real browser: Chromium from the PATH, driven by Playwright."""

import shutil
from contextlib import closing, contextmanager, nullcontext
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
def launched():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("no chromium on the PATH; on Debian, `apt-get install chromium`")
    playwright = pytest.importorskip("playwright.sync_api")
    with (
        playwright.sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=chromium, args=ARGUMENTS)) as browser,
    ):
        yield browser


@contextmanager
def open_page(path, browser=None):
    """The page at desktop width. Leaving asserts that it logged no error and asked for nothing.

    `path` may be the address of a test's own server, and the page may then ask that one.
    """
    served = str(path).startswith("http://")
    address = path if served else Path(path).resolve().as_uri()

    def own(url):
        return url.startswith(address) if served else url.partition("#")[0] == address

    errors, requests = [], []
    with (
        nullcontext(browser) if browser else launched() as own_browser,
        own_browser.new_context(viewport=DESKTOP, offline=not served) as context,
    ):
        # A faulty page's requests are seen but never sent.
        page = context.new_page()
        page.route(lambda url: not own(url), lambda route: route.abort())
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        yield page
    others = [url for url in requests if not own(url)]
    assert not others, f"{path} asks for {others}"
    errors = [each for each in errors if "responded with a status of 4" not in each]  # refusals
    assert not errors, f"{path} logs errors: {errors}"


def assert_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    width = page.evaluate("document.documentElement.scrollWidth")
    assert width <= PHONE["width"], f"the page is {width} px wide on a {PHONE['width']} px screen"


def check_page(path, browser=None):
    """Assert no console errors, no requests and no sideways scrolling on a phone."""
    with open_page(path, browser) as page:
        assert_fits_a_phone(page)
