"""What a replay moves through: mean curves, and the same rows mapped at each checkpoint."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vardass_engine.data.domain import Dataset
from vardass_engine.errors import InputError
from vardass_engine.projection.maps import request_umap
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.runs.data import dataset_of
from vardass_engine.runs.folder import Run
from vardass_engine.storage import file_fingerprint, fingerprint

if TYPE_CHECKING:
    import pandas as pd

ROWS = 600  # a domain
UMAP = UmapSettings(min_distance=0.5)  # loose clusters, so that both domains show within one


def mean_lines(metrics: "pd.DataFrame", metric: str) -> dict[str, list[tuple[int, float]]]:
    """For each arm that logs the metric, its mean over the seeds until one of them diverges."""
    logged = metrics.groupby(["arm", "step"])[metric]
    means = logged.mean()[logged.count() == logged.size()]
    return {arm: list(own.droplevel("arm").items()) for arm, own in means.groupby("arm")}


@dataclass(frozen=True, eq=False)
class Film:
    """One arm's first seed. Maps are `(checkpoints, rows, 2)`, with the source's rows first."""

    run: Run
    arm: str

    @cached_property
    def checkpoints(self) -> dict[int, Path]:
        return self.run.checkpoints(self.arm)

    @cached_property
    def rows(self) -> dict[str, np.ndarray]:
        return {
            side: sample_rows(len(domain), ROWS, stream(0, "replay", side))
            for side, domain in self._dataset.domains.items()
        }

    @property
    def classes(self) -> tuple[list[str], np.ndarray]:
        """The source's classes, and each row's place among them or −1."""
        names, domains = self._dataset.source.classes, self._dataset.domains
        numbers = [domains[side].class_numbers(names)[rows] for side, rows in self.rows.items()]
        return names, np.concatenate(numbers)

    @cached_property
    def key(self) -> str:
        """It names the models and not their features, whose last digits vary with the CPU."""
        return fingerprint(
            self.run.data_hash, ROWS, *map(file_fingerprint, self.checkpoints.values())
        )

    @cached_property
    def features(self) -> np.ndarray:
        return np.stack([self._features_of(file) for file in self.checkpoints.values()])

    @cached_property
    def pca_maps(self) -> np.ndarray:
        from vardass_engine.projection.plane import aligned_pca

        return aligned_pca(self.features)

    def umap_maps(self) -> np.ndarray | None:
        """None while a worker is fitting them."""
        return request_umap(self.key, UMAP, lambda: self.features)

    @cached_property
    def _dataset(self) -> Dataset:
        if (dataset := dataset_of(self.run)) is None:
            raise InputError(f"{self.run.data_name} is not stored here. Load its files again.")
        return dataset

    def _features_of(self, file: Path) -> np.ndarray:
        # Imported here, so that maps which are ready replay without torch.
        import torch

        from vardass_engine.training.model_file import load_model

        model, domains = load_model(file).for_dataset(self._dataset), self._dataset.domains
        inputs = [model.inputs(domains[side], side, rows) for side, rows in self.rows.items()]
        return model.network("cpu").embed(torch.cat(inputs))[0].numpy()
