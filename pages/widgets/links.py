"""The address bar as a bookmark. A session starts from its link, and then keeps it in step."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from pages.widgets import link_values, workspace
from pages.widgets.fields import setting_key
from pages.widgets.link_values import CHECKPOINT, SETTINGS, SPACE, VIEWS
from pages.widgets.text import refusal
from vardass_engine.errors import InputError
from vardass_engine.sampling import DIAGNOSED

# In the order of restoring: the data, the loss and the network set the defaults of what follows.
_NAMES = dict.fromkeys(
    [*SPACE, "run", "discrepancy", "network", *SETTINGS, *VIEWS, *CHECKPOINT, "values", "diagnosed"]
)
_PARAMETERS = {name: name.rstrip("_") for name in _NAMES}


def follow() -> None:
    """What cannot be restored is named in a message, and the rest is kept."""
    state = st.session_state
    if "workspace" in state:
        # Said twice, since a page switch loses the value of a widget that was drawn only once.
        state.update({key: state[key] for key in state.pop("link.keys", ()) if key in state})
        _drop_lost_data()
        return
    state["workspace"], problems = workspace.Workspace(), []
    earlier = set(state)
    for name, parameter in _PARAMETERS.items():
        if parameter in st.query_params:
            try:
                link_values.restore(name, st.query_params[parameter])
            except InputError as error:
                problems.append(f"The link's value for {parameter} was ignored. {error}")
    state["link.keys"] = set(state) - earlier
    if problems:
        refusal(" ".join(problems))


def keep_in_step() -> None:
    """Only what differs from its default is written, so that links stay short."""
    texts = {
        _PARAMETERS[name]: _text(value)
        for name, (value, default) in _values_and_defaults().items()
        if value is not None and _text(value) != _text(default)
    }
    for parameter in set(_PARAMETERS.values()).intersection(st.query_params).difference(texts):
        del st.query_params[parameter]
    if texts.items() - st.query_params.to_dict().items():
        st.query_params.update(texts)


def _drop_lost_data() -> None:
    """If it is deleted or damaged, the Data page must still open, to load it again."""
    try:
        _ = workspace.current().data_hash
    except InputError as error:
        refusal(error)
        workspace.change(data=SPACE["data"])


def _values_and_defaults() -> dict[str, tuple[Any, Any]]:
    state, config = st.session_state, link_values.default_config()
    pairs = {name: (value, SPACE[name]) for name, value in asdict(workspace.current()).items()}
    if run := state.get("run"):
        # Beside a run, a link with no data would mean that run's own.
        pairs |= {"data": (workspace.current().data, None), "run": (run, None)}
    for name, declared in SETTINGS.items():
        key = setting_key(name, config)
        pairs[name] = state.get(key), getattr(declared if key == name else config, name)
    pairs |= {name: (state.get(name), choices[0]) for name, choices in VIEWS.items()}
    key, offered = link_values.sweep_values()
    pairs |= {"values": (state.get(key), offered), "diagnosed": (state.get("diagnosed"), DIAGNOSED)}
    if link_values.features_run():
        pairs |= {name: (state.get(link_values.checkpoint_key(name)), None) for name in CHECKPOINT}
    return pairs


def _text(value: Any) -> str:
    return ",".join(value) if isinstance(value, list | tuple) else str(value).removesuffix(".0")
