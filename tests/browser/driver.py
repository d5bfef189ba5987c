"""Starting the real app, and using it in Chromium as a person would."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 240_000  # milliseconds; the first UMAP fit compiles
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_IDLE = """() => {
    const busy = '[data-test-script-state]:not([data-test-script-state=notRunning]),'
        + '[data-testid*=Skeleton]';
    if (document.querySelector(busy)) window.busyAt = performance.now();
    return performance.now() - window.busyAt > 350;
}"""
expect.set_options(timeout=PATIENCE // 6)


def find_chromium(playwright):
    found = [*map(shutil.which, BROWSERS), playwright.chromium.executable_path]
    return next((path for path in found if path and Path(path).exists()), None)


class Address(str):
    """A server's address, with the token that proves its owner."""

    token = ""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(home, script=None, *, port=None, flags=()):
    """The app, or else a Streamlit script."""
    port = port or free_port()
    command = ["vardass_engine", "app", "--no-browser", f"--port={port}"]
    if script:
        command = ["streamlit", "run", script, "--server.headless=true", f"--server.port={port}"]
    with running([*command, *flags], home, port):
        address, token = Address(f"http://127.0.0.1:{port}"), Path(home, "token")
        address.token = token.read_text() if token.exists() else ""
        yield address


@contextmanager
def running(module_and_arguments, home, port, stdout=subprocess.DEVNULL):
    command = [sys.executable, "-m", *module_and_arguments]
    environment = os.environ | {"VARDASS_HOME": str(home)}
    server = subprocess.Popen(command, cwd=home, env=environment, stdout=stdout)
    try:
        while server.poll() is None:
            # An answer, since the port is open before the app is ready.
            with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as probe:
                probe.request("GET", "/_stcore/health")
                probe.getresponse()
                break
            time.sleep(0.1)
        yield server
    finally:
        server.kill()
        server.wait()


class App:
    def __init__(self, page, address, *, guest=False):
        self.page, self.address = page, address
        page.set_default_timeout(PATIENCE // 6)
        if not guest and (token := getattr(address, "token", "")):
            page.request.get(f"{address}/?token={token}")

    def open(self, path="data"):
        self.page.goto(f"{self.address}/{path}")
        expect(self.lead).to_be_visible()
        self.settle()

    def go(self, title):
        before = self.lead.inner_text()
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()
        expect(self.lead).not_to_have_text(before)
        self.settle()

    def settle(self):
        """Wait until the script has been idle for a moment and every widget has loaded."""
        self.page.evaluate("window.busyAt = performance.now()")
        self.page.wait_for_function(_IDLE)
        assert self.page.get_by_test_id("stException").all_inner_texts() == []

    @property
    def lead(self):
        return self.page.locator(".lead").first

    @property
    def details(self):
        return self.page.locator(".st-key-details")

    def sees(self, text, timeout=None):
        expect(self.page.get_by_text(text).first).to_be_visible(timeout=timeout)

    def button(self, name):
        return self.page.get_by_role("button", name=re.compile(rf"\b{name}\b")).first

    def click(self, name):
        self.button(name).click()
        self.settle()

    def choose(self, name):
        """An option of a segmented control."""
        self.page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).click()
        self.settle()

    def select(self, label, option, nth=0):
        box = self.page.get_by_role("combobox", name=label).locator("visible=true").nth(nth)
        box.scroll_into_view_if_needed()  # a scroll would close the list
        self.settle()
        box.click()
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def type(self, label, text, nth=0):
        field = self.page.locator(f'input[aria-label="{label}"]:visible').nth(nth)
        field.fill(str(text))
        field.press("Enter")
        self.settle()

    def dismiss(self):
        """Close a popover."""
        self.lead.click()
        self.settle()

    def upload(self, key, *files):
        uploader = self.page.locator(f".st-key-{key}")
        uploader.locator("input[type=file]").set_input_files([str(file) for file in files])
        expect(uploader.get_by_test_id("stFileChipDeleteBtn").first).to_be_attached()
        expect(uploader.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)
        self.settle()

    def load(self, source, target=None):
        self.choose("Upload")
        self.upload("source", source)
        if target:
            self.upload("target", target)
        self.click("Load")

    def train(self, **settings):
        """Start a comparison, with settings from the More popover."""
        if settings:
            self.click("More")
            for name, value in settings.items():
                self.type(name.capitalize(), value)
            self.dismiss()
        self.button("Run comparison").click()

    def download(self, name):
        with self.page.expect_download() as started:
            self.button(name).click()
        return started.value.path()

    def canvas(self, nth=0):
        return self.page.get_by_test_id("stVegaLiteChart").locator("canvas").nth(nth)

    def picture(self, nth=0):
        """A chart's pixels, since marks on a canvas have no DOM nodes."""
        self.page.wait_for_timeout(400)
        return np.asarray(Image.open(BytesIO(self.canvas(nth).screenshot())).convert("RGB"))

    def a_point(self):
        """The page position of the middle of the map's densest patch of colour."""
        from scipy.ndimage import uniform_filter

        colourful = np.ptp(self.picture().astype(int), axis=2) > 60
        y, x = np.unravel_index(uniform_filter(colourful * 1.0, 5).argmax(), colourful.shape)
        box = self.canvas().bounding_box()
        return box["x"] + x + 0.5, box["y"] + y + 0.5

    def drag(self, start, end):
        """Between two places on the map, each as shares of its width and height."""
        box, mouse = self.canvas().bounding_box(), self.page.mouse
        first, last = (
            (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)
        )
        mouse.move(*first)
        mouse.down()
        mouse.move(*last, steps=4)
        mouse.up()
        self.settle()
