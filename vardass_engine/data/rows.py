"""A domain's rows as a table for tooltips and exports."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from vardass_engine.data.domain import Dataset, Domain

# Columns that the product's own tables have, which a metadata column must not replace.
_OWN = ("domain", "id", "label", "stratum", "weight", "prediction", "confidence")


def metadata_name(column: str) -> str:
    return f"{column} (file)" if column in _OWN else column


def row_table(domain: Domain, results: Mapping[str, Any]) -> pd.DataFrame:
    """Each row's id, its label where there are any, the results, and then its metadata."""
    labels = {} if domain.labels is None else {"label": domain.labels}
    metadata = {metadata_name(name): values for name, values in domain.metadata.items()}
    return pd.DataFrame({"id": domain.row_ids, **labels, **results, **metadata})


def dataset_table(dataset: Dataset) -> pd.DataFrame:
    """The source's rows and then the target's, led by which `domain` each is in."""
    tables = {side: row_table(domain, {}) for side, domain in dataset.domains.items()}
    return pd.concat(tables, names=["domain"]).reset_index(level=0).reset_index(drop=True)
