import pandas as pd
from playwright.sync_api import expect


def set_more(app, **settings):
    app.click("More")
    for name, value in settings.items():
        app.type(name.capitalize(), value)
    app.dismiss()


def test_a_sweep_chooses_values_and_a_long_one_outlives_the_page_until_stopped(app, two_files):
    app.open("data")
    app.load(*two_files)
    app.go("Sweep")
    expect(app.page.get_by_test_id("stVegaLiteChart")).to_have_count(3)
    app.type("Values of λ", "1, ![x](y)")
    app.sees("'![x](y)' is not")
    expect(app.button("Run sweep")).to_be_disabled()

    app.type("Values of λ", "0 1")
    set_more(app, steps=20, seeds=2)
    app.button("Run sweep").click()
    expect(app.lead).to_contain_text("Choosing without target labels, stratified takes")
    app.sees("that reads target labels gets")
    table = pd.read_csv(app.download("Results"))
    assert (len(table), table["chosen"].sum()) == (2 * 3 * 2, 2 * 2)

    app.choose("k")
    app.type("Values of k", "4, 8")
    set_more(app, steps=10**6)
    app.button("Run sweep").click()
    app.sees("k = 4, run 1 of 2")
    app.page.reload()
    app.sees("k = 4, run 1 of 2")
    app.button("Stop").click()
    app.sees("No run was started for k = 8. The run was stopped at k = 4.")
    app.select("Showing", "λ 0 to 1")
    expect(app.lead).to_contain_text("stratified takes")
