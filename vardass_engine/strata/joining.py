"""Placing the rows that a fit on a sample left out."""

import numpy as np
import torch
from torch import Tensor

from vardass_engine.strata.low_rank import LowRankMap, group_means
from vardass_engine.strata.objective import checked_diagonal

SPARE_LANDMARKS = 16  # for strata that their centre does not describe, such as CORAL's ±z
# Rows that join together see the same sizes, so they may be this share of a mean stratum, and of
# all rows so far. More make the sizes swing in high dimensions, where all means are about as near.
SHARE_OF_STRATUM, SHARE_OF_ROWS = 1 / 4, 1 / 128


def join(
    features: Tensor, rows: np.ndarray, sample: Tensor, fitted: np.ndarray, low_rank: LowRankMap
) -> np.ndarray:
    """The stratum of each of `rows`, which come in a random order, given those of the `sample`.

    Each takes the least `n_h · mean_{j∈S_h} d²_ij`. The means stay the sample's, while the sizes
    grow, which keeps errors in the sample's sizes from being multiplied.
    """
    labels, kernel = torch.from_numpy(fitted), low_rank.kernel
    sizes = labels.bincount().to(sample)
    k = len(sizes)
    if k + SPARE_LANDMARKS < len(low_rank.landmarks):
        # The strata's centres span their means better than several times as many random rows.
        centres = group_means(sample, labels)
        landmarks = torch.cat([centres, low_rank.landmarks[:SPARE_LANDMARKS]])
        low_rank = LowRankMap.through(landmarks, kernel)
    means = group_means(low_rank(sample), labels)
    pull = low_rank.whitening @ means.T  # κ(x, landmarks) @ pull = φ(x)·μ_h
    mean_diagonals = group_means(kernel.diagonal(sample)[:, None], labels).T

    share, one = min(SHARE_OF_STRATUM / k, SHARE_OF_ROWS), sizes.new_ones(1)
    places = torch.from_numpy(rows).to(sample.device)
    # Made once: small results kept between large temporaries would fragment the heap.
    chosen, done = torch.empty_like(places), 0
    for block in places.split(low_rank.block_rows(k)):
        points = features.index_select(0, block)
        costs = mean_diagonals.addmm(kernel(points, low_rank.landmarks), pull, alpha=-2)
        costs += checked_diagonal(kernel.diagonal(points))[:, None]
        while len(costs):
            count = max(int((len(sample) + done) * share), 1)
            turn, costs = costs[:count], costs[count:]
            cheapest = turn.mul_(sizes).min(1).indices
            sizes.index_add_(0, cheapest, one.expand_as(cheapest))
            chosen[done : done + len(turn)] = cheapest
            done += len(turn)
    return chosen.cpu().numpy()
