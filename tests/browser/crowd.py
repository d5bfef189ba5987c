"""Several guests at once, each with files of their own and a small comparison."""

import re

import numpy as np
import pandas as pd
from driver import PATIENCE
from playwright.sync_api import expect


def write_files(folder, number):
    """The names of the files, rows and classes all say whose they are."""
    rng, files = np.random.default_rng(number), []
    for side, shift in (("lab", 0), ("field", 1)):
        classes = np.arange(60 + number) % 2
        features = rng.normal(size=(len(classes), 4)) + 4 * np.eye(4)[classes] + shift
        table = pd.DataFrame(features, columns=list("abcd")).assign(
            id=[f"g{number}-{side}-{row}" for row in range(len(classes))],
            label=[f"g{number}-{'xy'[own]}" for own in classes],
        )
        files.append(folder / f"g{number}-{side}.csv")
        table.to_csv(files[-1], index=False)
    return files


def compare_at_once(guests, folder):
    """Everyone starts each step before anyone waits for it. Returns each one's predictions."""
    for guest in guests:
        guest.page.goto(f"{guest.address}/data?steps=20&seeds=5", wait_until="commit")
    for number, guest in enumerate(guests):
        expect(guest.lead).to_be_visible(timeout=PATIENCE)
        guest.choose("Upload")
        for side, file in zip(("source", "target"), write_files(folder, number), strict=True):
            guest.upload(side, file)
    for guest in guests:
        guest.button("Load").click()
    for number, guest in enumerate(guests):
        expect(guest.lead).to_contain_text(f"g{number}-lab", timeout=PATIENCE)
        guest.go("Train")
    for guest in guests:
        guest.train()
    predictions = []
    for guest in guests:
        expect(guest.lead).to_contain_text(re.compile("95% interval"), timeout=PATIENCE)
        guest.settle()
        expect(guest.page.get_by_role("alert")).to_have_count(0)
        predictions.append(pd.read_csv(guest.download("Target predictions")))
    return predictions


def check_each_got_their_own(predictions, home):
    for number, table in enumerate(predictions):
        assert table["id"].tolist() == [f"g{number}-field-{row}" for row in range(60 + number)]
        assert table["prediction"].str.startswith(f"g{number}-").all()
    runs = [len(list(folder.glob("runs/*/result.json"))) for folder in home.glob("guests/*")]
    assert runs == [1] * len(predictions)
    assert list(home.glob("runs/*")) == []
