"""The settings of a comparison, as a toolbar with the rarer ones folded away."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.device import chosen_device
from pages.widgets.fields import setting_key, setting_widget
from pages.widgets.workspace import Workspace
from vardass_engine.models.architecture import MLP
from vardass_engine.runs.folder import Run
from vardass_engine.training.config import BACKBONE, Config, configure
from vardass_engine.training.controls import CONTROLS
from vardass_engine.training.requirements import networks_for

ARM_SETTINGS = {"samplers": "Samplers", "controls": "Control arms"}
_WHOSE_VERDICT = "The verdict is about the first that you choose besides uniform."


def run_settings(
    space: Workspace, runs: list[Run], omit: str = ""
) -> tuple[dict[str, Any], Path | None]:
    """All settings but `omit`, and the model to start from. Call it in a horizontal container."""
    settings = {"discrepancy": setting_widget(Config, "discrepancy", width=120)}
    settings["device"] = chosen_device()
    bar, more = (
        st.container(horizontal=True, width="content"),
        st.popover("More", icon=":material/tune:"),
    )
    with more:
        start = _start(space, runs)
    with bar:
        if start is not None:
            settings |= _fixed_by(start)
        elif len(networks := networks_for(space.dataset)) > 1:
            settings["network"] = setting_widget(Config, "network", options=networks, width=180)
        defaults = configure(**settings)

        def ask(name: str, **options: Any) -> None:
            if name != omit:
                key = setting_key(name, defaults)
                settings[name] = setting_widget(defaults, name, key, **options)

        for name in ("lambda_", "batch_size"):
            ask(name, width=130)
    unused = {
        "network",
        *ARM_SETTINGS,
        *space.preparation,
        *(["input_size"] if defaults.network == MLP else []),
        *([] if defaults.network == BACKBONE else ["backbone_learning_rate"]),
    }
    with more, st.grid(3, width=620):
        for field in fields(Config):
            if field.name not in {*settings, *unused}:
                ask(field.name)
    return space.preparation | settings, start


def arm_settings() -> dict[str, tuple[str, ...]]:
    """Every arm on offer, in plain view. Call it in a horizontal container."""
    arms, defaults = {}, Config()
    for name, label in ARM_SETTINGS.items():
        about = Config.__dataclass_fields__[name].metadata
        meanings = [f"- **{arm}**: {CONTROLS[arm]}" for arm in about["choices"] if arm in CONTROLS]
        chosen = st.pills(
            label,
            about["choices"],
            selection_mode="multi",
            default=getattr(defaults, name),
            key=setting_key(name, defaults),
            help="\n".join([about["help"], *(meanings or [_WHOSE_VERDICT])]),
            persist_state="session",
        )
        arms[name] = tuple(chosen)
    return arms


def _start(space: Workspace, runs: list[Run]) -> Path | None:
    starts: dict[str, tuple[str, Path | None]] = {"new": ("New weights", None)}
    if space.model_fits:
        starts["uploaded"] = "Uploaded model", space.model_file
    for run in runs:
        if run.status().has_result and run.has_model():
            starts[run.name] = f"{run.label}, {run.config.candidate} arm", run.model_file()
    chosen = st.selectbox(
        "Start from",
        starts,
        format_func=lambda name: starts[name][0],
        key="start",
        help="Every arm and seed continues from this model, with its own preparation.",
        persist_state="session",
    )
    return starts[chosen][1]


@st.cache_data(max_entries=8, show_spinner=False)
def _fixed_by(start: Path) -> dict[str, Any]:
    from vardass_engine.training.model_file import load_model

    return load_model(start).settings
