"""The report as its reader gets it: one file, in a browser that can reach nothing."""

import json
import re
import shlex
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import vardass_engine as ve
from vardass_engine.charts.figure import drawable
from vardass_engine.cli import main
from vardass_engine.runs.keeping import set_title

MARKUP = '</script><img src="x.png" onerror="alert(1)">'
CLASSES = np.array(["=1+1", MARKUP, "__proto__"])


@pytest.fixture
def offline(browser):
    context, asked, errors = browser.new_context(offline=True), [], []
    context.route(re.compile("^(?!file:|blob:)"), lambda route: route.abort())
    context.on("request", lambda request: asked.append(request.url))
    context.on("console", lambda message: errors.append(message.text))
    context.on("weberror", lambda error: errors.append(error.error))
    yield context.new_page()
    context.close()
    assert len([url for url in asked if not url.startswith("blob:")]) == 1  # the file itself
    assert errors == []


def test_it_draws_saves_prints_and_reproduces_offline(offline, clusters, tmp_path, capsys):
    sides = clusters.domains.items()
    labels = {f"{side}_labels": CLASSES[own.labels.astype(int)] for side, own in sides}
    dataset = ve.make_dataset(clusters.source.features, clusters.target.features, **labels)
    run, page = ve.compare(dataset, steps=12, seeds=5, batch_size=4), offline
    set_title(run, MARKUP)
    assert main(["report", run.name, "--out", str(tmp_path / "report.html")]) == 0
    page.goto((tmp_path / "report.html").as_uri())
    page.wait_for_selector("body.drawn")

    expect(page.locator("h1")).to_have_text(run.verdict.headline)
    expect(page.locator(".subject")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.locator("figure").count() == 9 + len(run.arms)
    assert page.locator("figure:not(:has(.role-mark path, .role-mark line))").count() == 0
    plots = page.locator("figure .root > g > .background").all()
    assert min(plot.bounding_box()["width"] for plot in plots) > 120  # no legend squeezes one out

    bars = page.locator("figure", has_text="Accuracy by class").locator(".role-mark path")
    assert bars.count() == len(CLASSES) * len(run.arms)

    curves = page.locator("figure", has=page.locator("b", has_text="Target accuracy"))
    curves.locator(".mark-symbol.role-mark path").last.hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text("mean")
    page.get_by_label("source-only", exact=True).uncheck()
    expect(curves.locator(".mark-line.role-mark path")).to_have_count(len(run.arms) - 1)

    def saved(kind):
        with page.expect_download() as started:
            page.get_by_role("button", name=f"Accuracy by class as {kind}").click()
        assert started.value.suggested_filename == f"accuracy-by-class.{kind.lower()}"
        return started.value.path()

    assert set(pd.read_csv(saved("CSV"))["class"]) == {"'=1+1", MARKUP, "__proto__"}
    assert drawable("__proto__") in ElementTree.parse(saved("SVG")).getroot().itertext()
    assert (np.ptp(np.asarray(Image.open(saved("PNG")).convert("RGB")), axis=2) > 60).mean() > 0.02

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 690, "height": 1000})  # A4 less its margins
    expect(page.locator(".saving").first).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 690

    capsys.readouterr()
    assert main([*shlex.split(page.locator("#command").inner_text())[1:], "--json"]) == 0
    again = json.loads(capsys.readouterr().out)
    assert again["verdict"]["summary"].startswith(page.locator("h1").inner_text())
    for arm, about in again["arms"].items():
        cell = page.locator("#arms tr", has_text=arm).locator("td").nth(1)
        expect(cell).to_have_text(f"{np.mean(about['target_accuracy']):.1%}")
