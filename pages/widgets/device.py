"""The device that trains. Finding the devices loads torch, so no page waits for that."""

import sys

import streamlit as st

from pages.widgets.text import aside

AUTOMATIC = "auto"


def chosen_device() -> str:
    return st.session_state.get("device", AUTOMATIC)


def device_button() -> None:
    """It names the device, once that is known, and opens onto the choice."""
    known, state = _are_known(), st.session_state
    if not state.get("device.menu"):  # a new label would close it
        state["device.label"] = _short(_resolved(chosen_device())) if known else "Device"
    label = state["device.label"]
    menu = st.popover(label, icon=":material/memory:", key="device.menu", on_change="rerun")
    if not (known or menu.open):
        return
    with menu:
        with st.spinner("Looking for devices"):
            names = {AUTOMATIC: f"Automatic: {device_name(_resolved(AUTOMATIC))}"} | _devices()
        st.radio("Train on", names, 0, names.__getitem__, key="device", persist_state="session")
        if len(_devices()) == 1:
            aside("PyTorch finds no CUDA device on this computer.")


def device_name(device: str) -> str:
    """For a saved run, whose card may have been in another computer."""
    return "the CPU" if device == "cpu" else f"the GPU ({device})"


def _short(device: str) -> str:
    return "CPU" if device == "cpu" else f"GPU {device.partition(':')[2]}".strip()


def _are_known() -> bool:
    return hasattr(sys.modules.get("vardass_engine.tensors"), "resolve_device")


def _resolved(name: str) -> str:
    from vardass_engine.tensors import resolve_device

    return str(resolve_device(name))


def _devices() -> dict[str, str]:
    from vardass_engine.tensors import devices

    found = devices().items()
    return {name: words if name == "cpu" else f"{_short(name)}: {words}" for name, words in found}
