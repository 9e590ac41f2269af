"""One real browser without WebGL, for all tests. CORANK_BROWSER=firefox runs them in Firefox."""

import itertools
import os
import shutil
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

import corank

from .reader import BROWSER, Reader

PROGRAMS = {
    "chromium": ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox", "firefox-esr"),
}
DESKTOP = {"viewport": {"width": 1200, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": BROWSER == "chromium"}
NUMBERS = itertools.count()


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package")
def browser(downloads):
    program = next(filter(None, map(shutil.which, PROGRAMS[BROWSER])), None)
    if program is None:
        (pytest.fail if os.environ.get("CORANK_REQUIRE_BROWSER") else pytest.skip)(f"{BROWSER} is not on the PATH")
    options = {"args": ["--disable-3d-apis", "--disable-gpu"]}
    if BROWSER == "firefox":
        preferences = {
            "webgl.disabled": True,
            "browser.sessionhistory.max_total_viewers": 0,  # so that Back loads the page anew: the harder case
            "browser.download.alwaysOpenPanel": False,  # which would take the focus, and the next click
            "browser.download.panel.shown": True,
        }
        options = {"channel": "moz-firefox", "firefox_user_prefs": preferences}
    with sync_playwright() as playwright:
        yield getattr(playwright, BROWSER).launch(executable_path=program, downloads_path=downloads, **options)


@pytest.fixture(scope="package")
def window(browser):
    return cache(lambda is_phone: browser.new_page(**PHONE if is_phone else DESKTOP))


@pytest.fixture(scope="package")
def file_of(tmp_path_factory):
    folder, written = tmp_path_factory.mktemp("pages"), {}

    def write(result, **options):
        if id(result) not in written or options:
            path = folder / f"{next(NUMBERS)}.html"
            path.write_text(result, "utf-8") if isinstance(result, str) else corank.report(result, path, **options)
            if options:
                return path
            written[id(result)] = result, path  # The result is kept, so that no other gets its id.
        return written[id(result)][1]

    return write


@pytest.fixture
def read(window, file_of, downloads, tmp_path_factory):
    """Opens a result, or a page's own text. Afterwards: nothing was fetched, obeyed or raised."""
    pages, requests, errors = set(), [], []
    listeners = {
        "request": lambda request: requests.append(request.url),
        "console": lambda message: message.type == "error" and errors.append(message.text),
        "pageerror": lambda error: errors.append(error),
    }

    def show(result, *, phone=False, waits=True, **options):
        if (page := window(phone)) not in pages:
            pages.add(page)
            for event, listener in listeners.items():
                page.on(event, listener)
        # A new address, or the page would remember the last test's choices.
        page.goto(f"{file_of(result, **options).as_uri()}?{next(NUMBERS)}")
        reader = Reader(page, downloads)
        if waits:
            reader.wait()
        return reader

    yield show
    for page in pages:
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert not any(page.evaluate("window.hacked") for page in pages)
    own_files = tmp_path_factory.getbasetemp().as_uri()
    assert [url for url in requests if not url.startswith((own_files, "data:", "blob:", "about:"))] == []
    assert errors == []
