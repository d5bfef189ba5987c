"""MMD and CORAL as other libraries define them, extended to weighted rows."""

from collections.abc import Callable

from torch import Tensor

from vardass_engine.discrepancy import DISCREPANCIES
from vardass_engine.discrepancy.base import Discrepancy
from vardass_engine.discrepancy.coral import CORAL
from vardass_engine.discrepancy.distances import plain_distances
from vardass_engine.discrepancy.mmd import MMD
from vardass_engine.errors import require_known
from vardass_engine.randomness import sample_rows, stream

DOMAINBED_GAMMAS = [10.0**power for power in range(-3, 4)]  # of exp(−γ‖x − y‖²)
SKADA_MEDIAN_FLOOR = 1e-7


class SkadaMMD(MMD):
    """skada's `dan_loss`: `Σ_i exp(−‖x − y‖ / (2^(i/2 − 8) s))` for `i = 0…32`.

    `s` is the lower median of all source distances, each row's zero to itself included. As in
    skada, the gradient flows through `s` too, until `fit` freezes it. It ignores the weights.
    """

    multipliers = tuple(2 ** (i / 2 - 8) for i in reversed(range(33)))

    def __init__(self) -> None:
        super().__init__(kernel="laplacian")

    def measure_median(self, source: Tensor, pooled: Tensor, max_rows: int) -> Tensor:
        source = source[..., sample_rows(source.shape[-2], max_rows, stream(0, "bandwidth")), :]
        return plain_distances(source, source).flatten(-2).median(-1).values + SKADA_MEDIAN_FLOOR


PRESETS: dict[str, dict[str, Callable[[], Discrepancy]]] = {
    "default": DISCREPANCIES,
    "domainbed": {
        "coral": lambda: CORAL(corrected=True),
        "mmd": lambda: MMD([(2 * gamma) ** -0.5 for gamma in DOMAINBED_GAMMAS]),
    },
    "skada": {
        "coral": lambda: CORAL(mean_term=False, corrected=True, covariance_weight=1 / 4),
        "mmd": SkadaMMD,
    },
}


def preset(library: str, discrepancy: str) -> Discrepancy:
    """What `library` computes under the name "mmd" or "coral"."""
    require_known("preset", library, PRESETS)
    require_known("discrepancy", discrepancy, PRESETS[library])
    return PRESETS[library][discrepancy]()
