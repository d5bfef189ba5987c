"""Ten guests at once, behind a reverse proxy, each with their own upload and comparison.

python -m benchmarks.visitors
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from crowd import check_each_got_their_own, compare_at_once
from driver import FLAGS, App, find_chromium, free_port, serving
from playwright.sync_api import sync_playwright
from proxy import proxying

GUESTS = 10


def main() -> None:
    port = free_port()
    with (
        TemporaryDirectory() as home,
        serving(home, port=port),
        proxying(port) as outer,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright), args=FLAGS)
        guests = [
            App(
                browser.new_page(viewport={"width": 1440, "height": 900}),
                f"http://127.0.0.1:{outer}",
            )
            for _ in range(GUESTS)
        ]
        began = time.perf_counter()
        check_each_got_their_own(compare_at_once(guests, Path(home)), Path(home))
        print(f"{GUESTS} guests got their own results in {time.perf_counter() - began:.0f} s.")


if __name__ == "__main__":
    main()
