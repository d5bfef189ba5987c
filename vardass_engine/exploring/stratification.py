"""Both domains' strata under one setting, and what can be said about each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import torch

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.exploring.view import View
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.variance.domains import Domains
from vardass_engine.variance.survey import mean_and_error

EXACT_MULTIPLE = 4  # one batch size is measured, so more rows are affordable than for a curve


@dataclass(frozen=True, eq=False)
class Stratification:
    """Strata are numbered through both domains, as rows are, and named S1, S2, … and T1, T2, …

    Variances are measured only once they are asked for.
    """

    view: View
    k: int
    domains: Domains
    of_row: np.ndarray  # (rows,) stratum numbers
    table: pd.DataFrame  # by stratum number: stratum (its name), domain, size, weight

    @classmethod
    def build(
        cls, view: View, k: int, discrepancy: Discrepancy, method: str = "refined", seed: int = 0
    ) -> Self:
        exact_rows = EXACT_MULTIPLE * discrepancy.reference_rows
        domains, numbers = Domains.of(*view.pair, discrepancy, method, seed, exact_rows), []
        tables: list[pd.DataFrame] = []
        for survey in domains.surveys:
            own, side = survey.strata(k), survey.side
            numbers.append(own.labels.numpy() + sum(map(len, tables)))
            sizes = own.sizes.numpy()
            names = [f"{side[0].upper()}{h + 1}" for h in range(len(sizes))]
            columns = {"size": sizes, "weight": sizes / sizes.sum()}
            tables.append(pd.DataFrame({"stratum": names, "domain": side, **columns}))
        return cls(view, k, domains, np.concatenate(numbers), pd.concat(tables, ignore_index=True))

    @property
    def variances(self) -> np.ndarray:
        """Each stratum's part of `variance`."""
        return self._samples.mean(0)

    @property
    def variance(self) -> float:
        """`Var_s + Var_t` of one weighted draw from each stratum."""
        return float(self.variances.sum())

    @property
    def uniform_variance(self) -> float:
        """The same for uniform batches of the same size."""
        return float(self._uniform_samples.mean())

    @property
    def precision(self) -> str:
        """What to say of the variances, if they are estimates."""
        if self.domains.sampled_rows is None:
            return ""
        found = map(mean_and_error, (self._samples.sum(1), self._uniform_samples))
        worst = max(error / (value or 1) for value, error in found)
        return (
            f"Above {self.domains.exact_rows:,} rows a domain, variances are estimated from "
            f"samples, with a standard error of at most {worst:.1%} for a whole batch."
        )

    @property
    def shares(self) -> np.ndarray:
        """Each stratum's share of the variance."""
        return self.variances / (self.variance or 1)

    @property
    def share_of_uniform(self) -> float:
        return self.variance / self.uniform_variance if self.uniform_variance else 1.0

    def members(self, stratum: int) -> np.ndarray:
        return np.flatnonzero(self.of_row == stratum)

    def by_typicality(self, stratum: int) -> np.ndarray:
        """Its members, from the nearest to its mean embedding to the furthest."""
        members = self.members(stratum)
        kernel = self.domains.surveys[self.table["domain"][stratum] == "target"].kernel
        limit = self.domains.discrepancy.reference_rows
        points = torch.from_numpy(self.view.features[members])
        reference = points[sample_rows(len(points), limit, stream(0, "typical"))]
        shares = reference.new_full((len(reference),), 1 / len(reference))
        closeness = kernel.embedding_products(points, reference, shares)
        return members[(kernel.diagonal(points) - 2 * closeness).argsort(stable=True).numpy()]

    def assignments(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The dataset's row table, with each row's stratum and that stratum's weight."""
        own = self.table.loc[self.of_row, ["stratum", "weight"]].reset_index(drop=True)
        return pd.concat([rows[["domain", "id"]], own, rows.drop(columns=["domain", "id"])], axis=1)

    @cached_property
    def _samples(self) -> np.ndarray:
        return np.hstack([survey.stratum_variances(self.k) for survey in self.domains.surveys])

    @cached_property
    def _uniform_samples(self) -> np.ndarray:
        return np.sum([own.uniform_variances(self.k, self.k) for own in self.domains.surveys], 0)
