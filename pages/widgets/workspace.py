"""What a visitor is working on. It is mirrored in the link, so that a reload keeps it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import streamlit as st

from vardass_engine.data.builtin import DEMO, DIGIT_PAIRS, MOONS, digits, shifted_moons
from vardass_engine.data.domain import Dataset
from vardass_engine.data.store import is_stored, open_dataset, save_dataset
from vardass_engine.errors import InputError
from vardass_engine.paths import home, scope
from vardass_engine.training.config import Config

_MOONS = re.compile(MOONS + r"_(\d{1,3}(?:\.\d+)?)" * 3)


@dataclass(frozen=True)
class Workspace:
    data: str = DEMO  # a built-in pair, moons with their sliders' values, or a stored hash
    standardise: str = Config.standardise
    row_norm: str = Config.row_norm
    model: str = ""  # the hash of an uploaded model

    @property
    def data_hash(self) -> str:
        """Caches are shared by content, so only one who holds the data may get its hash."""
        key = _known_hash(self.data)
        return key if is_stored(key) else _store(self.data)

    @property
    def dataset(self) -> Dataset:
        return stored_dataset(self.data_hash)

    @property
    def preparation(self) -> dict[str, Any]:
        return {"standardise": self.standardise, "row_norm": self.row_norm}

    @property
    def moons(self) -> list[float] | None:
        """The rotation, shift and noise, if the data is the synthetic shift."""
        match = _MOONS.fullmatch(self.data)
        return [float(value) for value in match.groups()] if match else None

    @property
    def model_file(self) -> Path | None:
        return next((file for file in home("models").iterdir() if file.stem == self.model), None)

    @property
    def model_fits(self) -> bool:
        return self.model_file is not None and not model_misfit(self.model_file, self.data_hash)


def current() -> Workspace:
    return st.session_state["workspace"]


def change(**changes: str) -> None:
    st.session_state["workspace"] = replace(current(), **changes)


def stored_dataset(data_hash: str) -> Dataset:
    """The visitor's own copy. Whoever has none gets the refusal, and never a cached one."""
    return _opened(data_hash, scope()) if is_stored(data_hash) else open_dataset(data_hash)


@st.cache_resource(max_entries=32, show_spinner=False)
def _opened(data_hash: str, whose: str) -> Dataset:
    return open_dataset(data_hash)


def _store(data: str) -> str:
    """Built-in data is stored on first use. Any other must be there."""
    if data in DIGIT_PAIRS:
        return save_dataset(digits(data))
    if moons := Workspace(data).moons:
        rotation, shift, noise = moons
        return save_dataset(shifted_moons(rotation, shift, noise))
    open_dataset(data)
    return data


_known_hash = st.cache_resource(max_entries=64, show_spinner=False)(_store)


@st.cache_resource(max_entries=16, show_spinner=False)
def model_misfit(file: Path, data_hash: str) -> str | None:
    """Why the model cannot be applied to the data, if it cannot."""
    from vardass_engine.training.model_file import load_model

    try:
        load_model(file).for_dataset(stored_dataset(data_hash))
    except InputError as error:
        return str(error)
    return None
