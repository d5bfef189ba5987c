"""Rebuild assets/samples/, the files that the Data page offers, from the built-in digits.

python scripts/build_samples.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

from vardass_engine.data.builtin import digits
from vardass_engine.data.domain import Domain
from vardass_engine.paths import ASSETS

# Both sets are CC BY 4.0, so the samples carry no share-alike term as MNIST's would.
PAIR = "mfeat-uci"
PIXELS = [f"pixel_{at}" for at in range(64)]


def draw(domain: Domain, prefix: str, per_class: int, seed: int) -> pd.DataFrame:
    table = pd.DataFrame(domain.features, columns=PIXELS)
    table.insert(0, "id", [f"{prefix}-{row}" for row in domain.row_ids])
    table.insert(1, "label", domain.labels)
    balanced = table.groupby("label").sample(per_class, random_state=seed)
    return balanced.sample(frac=1, random_state=seed)


def build(folder: Path) -> None:
    dataset = digits(PAIR)
    prefixes = dict(zip(dataset.domains, PAIR.split("-"), strict=True))

    def sides(per_class: int, seed: int) -> dict[str, pd.DataFrame]:
        return {
            side: draw(domain, prefixes[side], per_class, seed)
            for side, domain in dataset.domains.items()
        }

    folder.mkdir(exist_ok=True)
    for side, table in sides(per_class=50, seed=0).items():
        table.to_csv(folder / f"{side}.csv", index=False)

    both = pd.concat(table.assign(domain=side) for side, table in sides(25, seed=1).items())
    both[["id", "domain", "label", *PIXELS]].to_csv(folder / "both_domains.csv", index=False)

    source, target = sides(per_class=80, seed=2).values()
    np.savez_compressed(
        folder / "both_domains.npz",
        X_source=source[PIXELS].to_numpy(),
        y_source=source["label"].to_numpy(int),
        X_target=target[PIXELS].to_numpy(),
        y_target=target["label"].to_numpy(int),
    )


if __name__ == "__main__":
    build(ASSETS / "samples")
