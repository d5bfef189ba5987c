"""Data that ships with the app: three real digit domains and a synthetic 2-D shift."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from vardass_engine.data.domain import Dataset, Domain
from vardass_engine.errors import require_known
from vardass_engine.paths import ASSETS
from vardass_engine.randomness import stream


@dataclass(frozen=True)
class DigitSet:
    name: str
    credit: str


DIGIT_SETS = {
    "mnist": DigitSet("MNIST", "LeCun, Cortes and Burges, CC BY-SA 3.0"),
    "uci": DigitSet("UCI digits", "Alpaydin and Kaynak, CC BY 4.0"),
    "mfeat": DigitSet("mfeat", "Duin, digits from Dutch utility maps, CC BY 4.0"),
}
DIGIT_PAIRS = tuple(f"{source}-{target}" for source, target in permutations(DIGIT_SETS, 2))
DEMO = "mnist-uci"
MOONS = "moons"


def digits(pair: str = DEMO) -> Dataset:
    """Two digit domains as 8 × 8 pixels, named as in `DIGIT_PAIRS`."""
    require_known("built-in pair", pair, DIGIT_PAIRS)
    keys = pair.split("-")
    credits = tuple(f"{DIGIT_SETS[key].name}: {DIGIT_SETS[key].credit}." for key in keys)
    return Dataset(_digit_domain(keys[0]), _digit_domain(keys[1]), notes=credits)


def _digit_domain(key: str) -> Domain:
    with np.load(ASSETS / "digits" / f"{key}.npz") as arrays:
        labels = arrays["labels"].astype(str)
        return Domain(DIGIT_SETS[key].name, arrays["features"], labels, images=arrays["images"])


def shifted_moons(
    rotation: float = 30, shift: float = 0.5, noise: float = 0.12, rows: int = 1000, seed: int = 0
) -> Dataset:
    """Two interleaved half circles. The target's turn by `rotation` degrees and move right."""

    def moons(name: str, degrees: float, offset: float) -> Domain:
        rng = stream(seed, name)
        classes = np.arange(rows) % 2
        points = (np.exp(1j * rng.uniform(0, np.pi, rows)) - (0.5 + 0.25j)) * (1 - 2 * classes)
        points = points * np.exp(1j * np.radians(degrees)) + offset
        features = np.stack([points.real, points.imag], 1) + rng.normal(0, noise, (rows, 2))
        return Domain(name, features, np.array(["upper", "lower"])[classes], None, ("x", "y"))

    return Dataset(moons("Moons", 0, 0), moons("Shifted moons", rotation, shift))
