"""The VaRDASS app: `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from pages.server.gate import Gate
from pages.server.launch import lifespan
from pages.widgets import links, thumbnails, warmup
from pages.widgets.glossary import glossary_button
from pages.widgets.guest import guest_button
from pages.widgets.text import show_refusal
from vardass_engine.paths import ASSETS
from vardass_engine.telemetry import send_no_telemetry
from vardass_engine.threads import share_cores

PAGES = {
    "Overview": "home",
    "Data": "database",
    "Strata": "scatter_plot",
    "Variance": "ssid_chart",
    "Train": "model_training",
    "Sweep": "tune",
    "Runs": "history",
    "Method": "function",
}


def main() -> None:
    st.set_page_config(page_title="VaRDASS", page_icon=ASSETS / "icon.svg", layout="wide")
    st.logo(str(ASSETS / "logo.svg"))
    st.html(ASSETS / "style.css")
    pages = [
        st.Page(f"pages/{title.lower()}.py", title=title, icon=f":material/{icon}:")
        for title, icon in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    glossary_button()
    guest_button()
    links.follow()
    links.keep_in_step()  # also before the page, which may stop early
    page.run()
    links.keep_in_step()
    warmup.load_engine_in_background()


share_cores()
send_no_telemetry()
# With a plain script, a deep link on a cold server would skip `main`.
app = st.App(
    main,
    lifespan=lifespan,
    middleware=[Middleware(Gate)],
    routes=[thumbnails.ROUTE],
    on_script_error=show_refusal,
)
