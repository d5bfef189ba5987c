"""Downloads of a model and its predictions. Each is made only when it is clicked."""

from pathlib import Path

import streamlit as st

from vardass_engine.data.domain import Dataset
from vardass_engine.spreadsheet import to_csv


def model_download(file: Path, name: str) -> None:
    st.download_button(
        "Model",
        file.read_bytes,
        f"{name}.safetensors",
        on_click="ignore",
        icon=":material/download:",
    )


def prediction_download(file: Path, dataset: Dataset) -> None:
    side, domain = list(dataset.domains.items())[-1]

    def predictions() -> bytes:
        from vardass_engine.training.model_file import load_model
        from vardass_engine.training.prediction import predict

        return to_csv(predict(load_model(file).for_dataset(dataset), domain, side))

    st.download_button(
        f"{side.capitalize()} predictions",
        predictions,
        "predictions.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )
