"""Choosing the feature space: the inputs, a checkpoint, an uploaded model or a brief training."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import streamlit as st

from pages.widgets.workspace import Workspace, stored_dataset
from vardass_engine.exploring.view import View, input_view, model_view
from vardass_engine.runs.folder import Run
from vardass_engine.runs.recorded import known_runs, open_run
from vardass_engine.training.brief import STEPS, BriefTraining, train_briefly
from vardass_engine.training.model import Model
from vardass_engine.training.model_file import load_model
from vardass_engine.training.requirements import can_train

INPUTS, BRIEF, UPLOADED = "inputs", "brief", "uploaded"


@dataclass(frozen=True, eq=False)
class Features:
    view: View
    words: str  # what they are, to follow "on"
    model: Model | None = None
    training: BriefTraining | None = None
    anchor: View | None = None  # the last checkpoint, with whose map this one's is aligned
    upcoming: list[Callable[[], View]] = field(default_factory=list)  # worth mapping ahead


def feature_choice(space: Workspace) -> str:
    names = {INPUTS: "Frozen backbone" if space.dataset.frozen_backbone else "Inputs"}
    if can_train(space.dataset):
        names[BRIEF] = "Briefly trained"
    if space.model_fits:
        names[UPLOADED] = "Uploaded model"
    runs = [
        run for run in known_runs(space.data_hash) if run.checkpoints() and not run.status().is_live
    ]
    names |= {run.name: run.label for run in runs}
    explanation = (
        "The rows as they were loaded, or as a model sees them. Each run saves checkpoints."
    )
    return st.selectbox(
        "Features",
        names,
        format_func=names.__getitem__,
        key="features",
        help=explanation,
        width=200,
        persist_state="session",
    )


def chosen_features(space: Workspace, choice: str) -> Features:
    """For a run, this adds a row of widgets that pick its checkpoint."""
    if choice == INPUTS:
        backbone = space.dataset.frozen_backbone
        words = f"frozen {backbone} features" if backbone else "the inputs"
        return Features(_inputs(space.data_hash, **space.preparation), words)
    if choice == BRIEF:
        training, view = _brief(space.data_hash, **space.preparation)
        return Features(view, f"features trained for {STEPS} steps", training.model, training)
    if choice == UPLOADED and space.model_file:
        model, view = _saved(space.data_hash, space.model_file)
        return Features(view, "the uploaded model's features", model)
    return _checkpoint(open_run(choice))


def _checkpoint(run: Run) -> Features:
    config = run.config
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        arms = sorted(filter(run.checkpoints, config.arms), key=lambda arm: arm != config.candidate)
        arm = st.selectbox("Arm", arms, key="features.arm", width=140, persist_state="session")
        seeds = [seed for seed in config.seed_values if run.checkpoints(arm, seed)]
        seed = st.selectbox("Seed", seeds, key="features.seed", width=90, persist_state="session")
        files = run.checkpoints(arm, seed)
        step = last = max(files)
        if len(files) > 1:
            step = st.select_slider(
                "Training step",
                list(files),
                last,
                key=f"features.step.{run.name}",
                persist_state="session",
            )

    def view_at(step: int) -> View:
        return _saved(run.data_hash, files[step])[1]

    model, view = _saved(run.data_hash, files[step])
    others = [] if model.architecture.takes_images else [s for s in reversed(files) if s != last]
    return Features(
        view,
        f"the {arm} arm's features at step {step:,}",
        model,
        anchor=None if step == last else view_at(last),
        upcoming=[partial(view_at, other) for other in others],
    )


@st.cache_resource(max_entries=3, show_spinner="Preparing the features")
def _inputs(data_hash: str, standardise: str, row_norm: str) -> View:
    return input_view(stored_dataset(data_hash), data_hash, standardise, row_norm)


@st.cache_resource(max_entries=3, show_spinner="Training briefly")
def _brief(data_hash: str, standardise: str, row_norm: str) -> tuple[BriefTraining, View]:
    dataset = stored_dataset(data_hash)
    training = train_briefly(dataset, standardise=standardise, row_norm=row_norm)
    return training, model_view(dataset, training.model, data_hash)


@st.cache_resource(max_entries=24, show_spinner="Applying the model")
def _saved(data_hash: str, file: Path) -> tuple[Model, View]:
    model = load_model(file)
    return model, model_view(stored_dataset(data_hash), model, data_hash)
