import os

import numpy as np
import pandas as pd
import pytest
from driver import FLAGS, App, find_chromium, serving
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        path = find_chromium(playwright)
        if path is None:
            give_up = pytest.fail if os.environ.get("VARDASS_REQUIRE_BROWSER") else pytest.skip
            give_up("no Chromium was found on PATH or among Playwright's browsers")
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture
def visit(browser):
    """Opens a new visitor's window on an address, and checks that it fetches nothing elsewhere."""
    context, requests = browser.new_context(viewport={"width": 1440, "height": 900}), []
    context.on("request", lambda request: requests.append(request.url))
    yield lambda address: App(context.new_page(), address)
    tracebacks = [page.get_by_test_id("stException").all_inner_texts() for page in context.pages]
    context.close()
    assert not any(tracebacks)
    assert [url for url in requests if not url.startswith(("http://127.0.0.1", "blob:"))] == []


@pytest.fixture
def app(visit, server):
    return visit(server)


@pytest.fixture
def two_files(tmp_path, request):
    """Three shifted clusters. Each test gets other values, and so none of the others' runs."""
    rng = np.random.default_rng(list(request.node.name.encode()))
    files = []
    for name, rows, shift in (("lab", 150, 0), ("field", 120, 1.5)):
        classes = np.arange(rows) % 3
        features = rng.normal(size=(rows, 6)) + 4 * np.eye(6)[classes] + shift
        table = pd.DataFrame(features, columns=list("abcdef")).assign(
            id=[f"{name}-{row}" for row in range(rows)],
            label=np.array(["ant", "bee", "moth"])[classes],
            site=rng.choice(["north", "south"], rows),
        )
        files.append(tmp_path / f"{name}.csv")
        table.to_csv(files[-1], index=False)
    return files
