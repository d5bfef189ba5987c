import os
import re

import numpy as np
import pandas as pd
import pytest
from driver import FLAGS, App, find_chromium, serving
from playwright.sync_api import sync_playwright

LOCAL = re.compile(r"http://(127\.0\.0\.1|demo\.localhost):|blob:")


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
    """Opens a tab of the owner's, or a new guest's browser. Neither may fetch from elsewhere."""
    requests = []

    def new_context():
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        context.on("request", lambda request: requests.append(request.url))
        return context

    def open_window(address, guest=False):
        if guest:
            contexts.append(new_context())
        return App(contexts[-1 if guest else 0].new_page(), address, guest=guest)

    contexts = [new_context()]
    yield open_window
    pages = [page for context in contexts for page in context.pages]
    tracebacks = [page.get_by_test_id("stException").all_inner_texts() for page in pages]
    for context in contexts:
        context.close()
    assert not any(tracebacks)
    assert [url for url in requests if not LOCAL.match(url)] == []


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
