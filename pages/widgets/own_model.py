"""Taking in a user's model, to explore its features or to continue training it."""

import streamlit as st

from pages.widgets import workspace
from pages.widgets.exports import prediction_download
from pages.widgets.text import aside, refusal
from pages.widgets.uploads import upload
from vardass_engine.errors import InputError
from vardass_engine.guests import require_room
from vardass_engine.paths import home
from vardass_engine.storage import file_fingerprint


def load_own_model() -> None:
    files = upload("Model", "model", several=False, help="An exported model, or a state dict.")
    space = workspace.current()
    if files != st.session_state.get("model.taken", []):
        from vardass_engine.training.model_file import load_model, save_model

        key = file_fingerprint(files[0]) if files else ""
        try:
            for file in files:
                require_room(file.stat().st_size)
                save_model(load_model(file), home("models") / f"{key}.safetensors")
        except (InputError, OSError) as error:
            refusal(error)
            return
        st.session_state["model.taken"] = files
        st.session_state["features"] = "uploaded" if files else "inputs"
        workspace.change(model=key)
        st.rerun()
    if space.model_file is None:
        return
    if misfit := workspace.model_misfit(space.model_file, space.data_hash):
        refusal(f"The model does not fit this data. {misfit}")
    else:
        aside("The model fits this data.")
        with st.container(horizontal=True, vertical_alignment="center"):
            prediction_download(space.model_file, space.dataset)
            st.page_link(
                "pages/strata.py", label="See its features", icon=":material/scatter_plot:"
            )
    if not files:  # it came with the link, so the uploader cannot remove it
        st.button("Remove the model", on_click=workspace.change, kwargs={"model": ""})
