"""Choosing a loss and its strata. Call the widgets in a horizontal container."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from pages.widgets.fields import setting_widget
from vardass_engine.discrepancy import Discrepancy
from vardass_engine.exploring.stratification import Stratification
from vardass_engine.exploring.view import View
from vardass_engine.training.config import Config
from vardass_engine.variance.domains import Domains
from vardass_engine.variance.settings import LossSettings

# For caches, which would otherwise hash every feature.
BY_KEY: dict[Any, Any] = {View: lambda view: view.key}


@dataclass(frozen=True)
class StrataSettings:
    k: int
    loss: LossSettings
    method: str

    def __str__(self) -> str:
        return f"k = {self.k}, {self.loss.label}, {self.method} strata"


def strata_settings(prefix: str = "", k: int = Config.batch_size) -> StrataSettings:
    """With no prefix, the values are shared with the other pages."""
    k = setting_widget(Config(batch_size=k), "batch_size", f"{prefix}batch_size", width=130)
    loss = {
        "discrepancy": setting_widget(
            LossSettings, "discrepancy", f"{prefix}discrepancy", width=120
        )
    }

    def ask(name: str) -> None:
        loss[name] = setting_widget(LossSettings, name, f"{prefix}{name}")

    with st.popover("Loss and method", icon=":material/tune:", key=f"{prefix}more"):
        ask("preset")
        if (loss["discrepancy"], loss["preset"]) == ("mmd", "default"):
            ask("kernel")
            if loss["kernel"] != "linear":
                ask("bandwidth")
        method = setting_widget(Config, "method", f"{prefix}method")
    return StrataSettings(k, LossSettings(**loss), method)


@st.cache_resource(max_entries=32, hash_funcs=BY_KEY, show_spinner=False)
def fitted(view: View, loss: LossSettings) -> Discrepancy:
    return view.fitted(loss.build())


@st.cache_resource(max_entries=12, hash_funcs=BY_KEY, show_spinner="Building the strata")
def stratification(view: View, settings: StrataSettings) -> Stratification:
    strata = Stratification.build(view, settings.k, fitted(view, settings.loss), settings.method)
    _ = strata.share_of_uniform  # measured now, behind the spinner
    return strata


@st.cache_resource(max_entries=6, hash_funcs=BY_KEY, show_spinner=False)
def domains_of(view: View, loss: LossSettings, method: str) -> Domains:
    """It keeps its strata, so another batch size or sampler builds only what is new."""
    return Domains.of(*view.pair, fitted(view, loss), method)
