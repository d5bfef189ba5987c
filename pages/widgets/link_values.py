"""What a link may hold, and the check that each value passes before it enters the session."""

from dataclasses import asdict, fields, replace
from typing import Any

import streamlit as st

from pages.widgets import workspace
from pages.widgets.fields import setting_key
from pages.widgets.workspace import Workspace
from vardass_engine.data.store import is_stored
from vardass_engine.errors import InputError, require_known
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.runs.folder import Run
from vardass_engine.runs.recorded import RECORDED, known_runs
from vardass_engine.sampling import OPTIONAL
from vardass_engine.settings import value_type
from vardass_engine.studies.grid import SWEPT, default_values
from vardass_engine.training.config import Config, configure
from vardass_engine.training.requirements import networks_for
from vardass_engine.variance.settings import LossSettings

LONGEST_VALUE = 120
LARGEST_NUMBER = 2**53 - 1  # that a browser holds exactly
SPACE = asdict(Workspace())
# A setting's name → the dataclass that declares it.
SETTINGS: dict[str, Any] = {
    field.name: declared
    for declared in (UmapSettings, LossSettings, Config)
    for field in fields(declared)
    if field.name not in {*SPACE, "device"}
}
# The pages' own widgets, each with its default first.
VIEWS = {
    "view": ("Explore", "Draw a minibatch", "Compare settings"),
    "projection": ("UMAP", "PCA"),
    "features": ("inputs", "brief", "uploaded"),
    "over": tuple(SWEPT),
    "start": ("new", "uploaded"),
    "colour": ("stratum", "label", "domain", "weight", "prediction", "prediction error"),
}
CHECKPOINT = ("arm", "seed", "step")  # where the features are a run's


def restore(name: str, text: str) -> None:
    if len(text) > LONGEST_VALUE:
        raise InputError("It is too long.")
    if name in SPACE:
        st.session_state["workspace"] = _checked(replace(workspace.current(), **{name: text}))
    elif name in SETTINGS:
        st.session_state[setting_key(name, default_config())] = _setting(name, text)
    elif name in CHECKPOINT:
        st.session_state[checkpoint_key(name)] = _checkpoint(name, text)
    elif name == "values":
        st.session_state[sweep_values()[0]] = text  # the page checks them, as it does typed ones
    elif name == "diagnosed":
        chosen = [*filter(None, text.split(","))]
        for sampler in chosen:
            require_known("sampler", sampler, OPTIONAL)
        st.session_state[name] = chosen
    elif name == "run":
        if text != RECORDED:
            _take_its_data(_stored_run(text))
        st.session_state[name] = text
    else:
        space = workspace.current()
        if name in ("features", "start") and text not in VIEWS[name]:
            _stored_run(text, space.data_hash)
        elif name == "colour":
            require_known(name, text, dict.fromkeys([*VIEWS[name], *_metadata_names(space)]))
        else:
            require_known(name, text, VIEWS[name])
        st.session_state[name] = text


def default_config() -> Config:
    """The defaults that go with the session's loss and network."""
    chosen = {"discrepancy": st.session_state.get("discrepancy", Config.discrepancy)}
    network = st.session_state.get("network")
    if network and network in networks_for(workspace.current().dataset):
        chosen["network"] = network
    return configure(**chosen)


def sweep_values() -> tuple[str, str]:
    """The key and the default of the box for the session's swept setting."""
    swept = SWEPT[st.session_state.get("over") or VIEWS["over"][0]]
    offered = ", ".join(f"{value:g}" for value in default_values(swept, default_config()))
    return f"values.{swept.name}.{offered}", offered  # so that a new loss brings its own


def features_run() -> str | None:
    """The name of the run whose features are chosen, if a run's are."""
    features = st.session_state.get("features")
    return None if features in VIEWS["features"] else features


def checkpoint_key(name: str) -> str:
    return f"features.step.{features_run()}" if name == "step" else f"features.{name}"


def _checked(space: Workspace) -> Workspace:
    Config(**space.preparation)
    _ = space.dataset
    if space.model and space.model_file is None:
        raise InputError("That model is not stored here. Upload it again.")
    return space


def _metadata_names(space: Workspace) -> list[str]:
    from vardass_engine.data.rows import metadata_name

    domains = space.dataset.domains.values()
    return [metadata_name(column) for domain in domains for column in domain.metadata]


def _stored_run(name: str, data_hash: str | None = None) -> Run:
    """The name is looked up among the stored runs, and is never used as a path."""
    for run in known_runs(data_hash):
        if run.name == name:
            return run
    for run, cause in Run.damaged().items():
        if run.name == name:
            raise InputError(cause)
    raise InputError(f"No run named {name!r} is stored here{' for this data' * bool(data_hash)}.")


def _take_its_data(run: Run) -> None:
    is_other = run.data_hash != workspace.current().data_hash
    if is_other and "data" not in st.query_params and is_stored(run.data_hash):
        workspace.change(data=run.data_hash)


def _checkpoint(name: str, text: str) -> Any:
    if not (features := features_run()):
        raise InputError("Only a run's features have one.")
    run = _stored_run(features)
    saved = {"arm": run.config.arms, "seed": run.config.seed_values, "step": run.checkpoints()}
    choices = {str(choice): choice for choice in saved[name]}
    require_known(name, text, choices)
    return choices[text]


def _setting(name: str, text: str) -> Any:
    declared = SETTINGS[name]
    kind = value_type(declared.__dataclass_fields__[name])
    try:
        value: Any = tuple(filter(None, text.split(","))) if kind is tuple else kind(text)
    except ValueError:
        raise InputError(f"{text!r} is not a {'whole ' * (kind is int)}number.") from None
    if kind in (int, float) and value > LARGEST_NUMBER:
        raise InputError(f"{text} is too large.")
    if name == "network":
        require_known("network for this data", text, networks_for(workspace.current().dataset))
    # A kernel is remembered while CORAL, which has none, is chosen.
    context = {"discrepancy": "mmd"} if declared is LossSettings else {}
    checked = getattr(declared(**context | {name: value}), name)
    return list(checked) if kind is tuple else checked
