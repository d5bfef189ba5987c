"""A server that others can reach, here through a reverse proxy."""

from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest
from crowd import check_each_got_their_own, compare_at_once
from driver import ROOT, free_port, serving
from playwright.sync_api import expect
from proxy import proxying

import vardass_engine as ve


@pytest.fixture
def owners_run(clusters):
    pictures = np.zeros((len(clusters.source), 4, 4, 1), np.uint8)
    source = replace(clusters.source, name="Unpublished", images=pictures)
    return ve.compare(replace(clusters, source=source), steps=4, seeds=1)


def test_a_guest_gets_nothing_of_the_owners_even_from_the_owners_link(visit, home, owners_run):
    port, data, name = free_port(), owners_run.data_hash, owners_run.name
    link = f"train?data={data}&run={name}&features={name}&start={name}"
    with proxying(port) as outer:
        address = f"http://demo.localhost:{outer}/lab"
        with serving(home, port=port, flags=[f"--url={address}"]) as direct:
            owner, guest = visit(address), visit(address, guest=True)
            owner.open(f"{link}&token={direct.token}")  # this also fills the server's caches
            expect(owner.page.get_by_role("alert")).to_have_count(0)
            assert data in owner.page.url
            assert "token" not in owner.page.url
            assert direct.token not in owner.page.evaluate("document.cookie")
            owner.go("Data")
            owner.sees("Unpublished")
            owner.sees("Local path")
            expect(owner.button("Guest")).to_have_count(0)
            picture = owner.page.locator(".gallery img").first
            expect(picture).to_have_js_property("naturalWidth", 96)

            frames = []
            guest.page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
            guest.open(f"{link}&token=wrong")
            for parameter in ("data", "run", "features"):
                guest.sees(f"value for {parameter} was ignored")
            guest.go("Runs")
            guest.sees("You have no runs yet")
            guest.go("Data")
            expect(guest.page.get_by_text("Local path")).to_have_count(0)
            guest.click("Guest")
            guest.sees("address that the app printed")
            status = "address => fetch(address).then(response => response.status)"
            assert guest.page.evaluate(status, picture.get_attribute("src")) == 404
            sent = b"".join(frames)
            assert b"You have no runs yet" in sent
            for secret in ("Unpublished", direct.token, str(home), str(ROOT)):
                assert secret.encode() not in sent


def test_guests_at_once_get_their_own_results_keep_them_and_can_delete_them(visit, home, tmp_path):
    port = free_port()
    with serving(home, port=port), proxying(port) as outer:
        first, second = (visit(f"http://127.0.0.1:{outer}", guest=True) for _ in range(2))
        check_each_got_their_own(compare_at_once([first, second], tmp_path), home)

        first.page.reload()
        expect(first.lead).to_contain_text("95% interval")
        second.open(f"runs?{urlsplit(first.page.url).query}")
        second.sees("value for data was ignored")
        second.sees("g1-lab")
        report = second.download("Report").read_text("utf-8")
        assert "g1-lab" in report
        assert str(home) not in report

        second.click("Guest")
        second.page.get_by_text("Delete my data").click()
        second.click("Delete everything")
        second.sees("Your data has been deleted")
        second.sees("You have no runs yet")
        assert len(list(home.glob("guests/*/runs/*/run.json"))) == 1
