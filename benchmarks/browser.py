"""Seconds from a user's action to its result on screen, in the real app in Chromium.

python -m benchmarks.browser
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from driver import FLAGS, App, find_chromium, serving
from playwright.sync_api import sync_playwright

from benchmarks.tables import print_table

# Polled at every frame: Playwright's own waits back off, which would add to the time.
_SHOWS = "pattern => new RegExp(pattern).test(document.body.innerText)"
_PAINTED = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_FRAMES = """async count => {
    const began = performance.now();
    while (count--) await new Promise(requestAnimationFrame);
    return (performance.now() - began) / 1000;
}"""
_IDLE = "() => document.querySelector('[data-test-script-state=notRunning]')"


class Stopwatch:
    def __init__(self, app: App) -> None:
        self.app, self.page = app, app.page
        self.seconds: dict[str, list[float]] = {}

    @contextmanager
    def until(self, name: str, pattern: str, *, idle: bool = True) -> Iterator[None]:
        """Time the enclosed action until the page shows `pattern` and, if `idle`, is all drawn."""
        start = time.perf_counter()
        yield
        self.page.wait_for_function(_SHOWS, arg=pattern)
        if idle:
            self.page.wait_for_function(_IDLE)
        self.page.evaluate(_PAINTED)
        self.seconds.setdefault(name, []).append(time.perf_counter() - start)

    def link(self, title: str) -> None:
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()

    def new_k(self, name: str) -> None:
        field = self.page.get_by_role("spinbutton", name="Batch size k")
        for k in (24, 32, 64):
            field.fill(str(k))
            with self.until(name, f"each of {k} strata"):
                field.press("Enter")
            self.app.settle()

    def clicks(self, name: str) -> None:
        for _ in range(5):
            place = self.app.a_point()
            self.page.mouse.move(*place)
            self.page.wait_for_timeout(400)
            with self.until(name, "Most typical"):
                self.page.mouse.click(*place)
            self.app.click("Clear")


def on_the_demo(watch: Stopwatch) -> None:
    app = watch.app
    with watch.until("First page, cold server", "Run it live", idle=False):
        app.page.goto(app.address)
    app.page.wait_for_timeout(6000)  # as a user reads it
    with watch.until("Open Strata", "UMAP map"):
        watch.link("Strata")
    app.settle()
    watch.clicks("Click a point, 6,797 drawn")
    watch.new_k("New k")
    app.type("Batch size k", 16)
    with watch.until("Open Variance", "RMSE"):
        watch.link("Variance")
    with watch.until("Diagnose briefly trained features", "Averaged over"):
        app.button("Diagnose").click()
    app.go("Train")
    app.page.wait_for_timeout(2000)
    with (
        watch.until("Default comparison, to the verdict", "95% interval", idle=False),
        watch.until("Default comparison, first points", r"Step [\d,]+ of", idle=False),
    ):
        app.train()


def on_a_replay(watch: Stopwatch) -> None:
    app = watch.app
    app.open("runs?run=recorded")
    with watch.until("Open the recorded replay", "gliding between"):
        app.page.get_by_role("tab", name="Replay").click()
    app.button("Play").click()
    watch.seconds["100 frames of the replay"] = [app.page.evaluate(_FRAMES, 100)]


def on_large_files(watch: Stopwatch, folder: Path) -> None:
    app, rng = watch.app, np.random.default_rng(0)
    for rows, width in ((100_000, 256), (256_000, 512)):
        labels = rng.integers(0, 20, rows)
        features = (
            rng.standard_normal((rows, width), "f4")
            + rng.standard_normal((20, width), "f4")[labels]
        )
        file, half = folder / f"{rows}.npz", rows // 2
        np.savez(
            file, xs=features[:half], ys=labels[:half], xt=features[half:] + 0.3, yt=labels[half:]
        )
        name = f"{rows:,} × {width} ({file.stat().st_size / 1e6:.0f} MB)"
        app.open()
        with watch.until(f"Upload and load {name}", re.escape(f"{half:,} rows")):
            app.load(file)
        with watch.until(f"Open Strata, {name}", "showing 7,000"):
            watch.link("Strata")
        app.sees("UMAP map", 600_000)
        app.settle()
        watch.clicks(f"Click a point, {name}")


def main() -> None:
    with TemporaryDirectory() as home, serving(home) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright), args=FLAGS)
        watch = Stopwatch(App(browser.new_page(), address))
        try:
            on_the_demo(watch)
            on_a_replay(watch)
            on_large_files(watch, Path(home))
        finally:
            rows = ([name, f"{median(own):.2f}"] for name, own in watch.seconds.items())
            print_table(["action", "seconds"], rows)


if __name__ == "__main__":
    main()
