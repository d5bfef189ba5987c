"""The Overview's first paint beside that of a Streamlit page which holds one word.

python -m benchmarks.first_paint

Each round starts both servers anew, in turn, with an empty home and an empty browser cache.
"""

import shutil
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from driver import FLAGS, ROOT, find_chromium, serving
from playwright.sync_api import Browser, sync_playwright

from benchmarks.tables import print_table

ROUNDS = 7
READING_SECONDS = 8  # by then the app has loaded its engine
# Each is the last thing that its page draws.
DRAWN = {"empty": "[data-testid=stText]", "Overview": ".stApp:has(.story svg) .stButton button"}
_PAINTED = """selector => new Promise(function poll(done) {
    if (document.querySelector(selector)) requestAnimationFrame(() => done(performance.now()));
    else requestAnimationFrame(() => poll(done));
})"""


def paint(browser: Browser, address: str, selector: str) -> float:
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.goto(address, wait_until="commit")
        return page.evaluate(_PAINTED, selector) / 1000


def one_round(browser: Browser, name: str) -> dict[str, float]:
    with TemporaryDirectory() as home:
        script = None
        if name == "empty":
            script = Path(home, "empty.py")
            script.write_text('import streamlit as st\nst.text("empty")\n')
            shutil.copytree(ROOT / ".streamlit", Path(home, ".streamlit"))
        began = time.perf_counter()
        with serving(home, script) as address:
            starting = time.perf_counter() - began
            first = paint(browser, address, DRAWN[name])
            time.sleep(READING_SECONDS)
            return {
                "From the command": starting + first,
                "First visit": first,
                "Later visit": paint(browser, address, DRAWN[name]),
            }


def main() -> None:
    seconds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright), args=FLAGS)
        for name in [*DRAWN] * ROUNDS:
            for case, taken in one_round(browser, name).items():
                seconds[case][name].append(taken)
    rows = []
    for case, by_page in seconds.items():
        empty, overview = (median(by_page[name]) for name in DRAWN)
        rows.append([case, *(f"{value:.2f}" for value in (empty, overview, overview / empty))])
    print_table([f"median of {ROUNDS}", "empty page (s)", "Overview (s)", "ratio"], rows)


if __name__ == "__main__":
    main()
