import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.watching import Watched
from tests.services import missing

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        names = ["chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path]
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            missing("Chromium")
        with playwright.chromium.launch(executable_path=path) as launched:
            yield launched


@pytest.fixture
def watched(browser, tweetpulse):
    with browser.new_page(viewport={"width": 1440, "height": 900}, timezone_id="Europe/Istanbul") as page:
        watched = Watched(page, *tweetpulse.serve("run", "-"))
        yield watched
        assert watched.faults == []
