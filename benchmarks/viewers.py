"""People looking at the page: one in Chromium, or many that ask for what a browser would."""

import json
import shutil
import threading
import urllib.request
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def browser_page(url=None):
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        if url:
            page.goto(url)
            page.locator(".hero").wait_for()
        yield page


@contextmanager
def viewers(url, count):
    """Each refreshes the overview every second, and its themes every third, as `page.js` does."""
    stop = threading.Event()

    def view(delay):
        shown, beats = {}, 0
        stop.wait(delay)
        while not stop.is_set():
            for store, tick in [("shown", "tick"), ("slow-shown", "slow-tick")][: 1 if beats % 3 else 2]:
                inputs = [{"id": name, "property": "data", "value": "?"} for name in ("address", tick)]
                output = {"id": store, "property": "data"}
                body = {
                    "output": f"{store}.data",
                    "outputs": output,
                    "inputs": inputs,
                    "state": [output | {"value": shown.get(store)}],
                }
                request = urllib.request.Request(
                    f"{url}_dash-update-component",
                    json.dumps(body).encode(),
                    {"Content-Type": "application/json"},
                )
                with urllib.request.urlopen(request) as answer:
                    shown[store] = json.load(answer)["response"][store]["data"]
            beats += 1
            stop.wait(1)

    threads = [threading.Thread(target=view, args=(number / count,)) for number in range(count)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
