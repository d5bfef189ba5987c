"""A Nyström map: explicit features `φ` whose inner products approximate a kernel."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Kernel

# Added to the landmarks' unit diagonal, so that duplicate landmarks are harmless.
RIDGE = 1e-5
CPU_BLOCK_VALUES = 2**19  # keeps the kernel's temporaries in cache
GPU_BLOCK_VALUES = 2**26
LEAST_BLOCK_ROWS = 512  # each block prepares the landmarks again


@dataclass(frozen=True, eq=False)
class LowRankMap:
    """`φ(x) = L⁻¹ κ(landmarks, x)`, where `LLᵀ = κ(landmarks, landmarks)`."""

    kernel: Kernel
    landmarks: Tensor  # (r, d)
    whitening: Tensor  # (r, r), L⁻ᵀ

    @classmethod
    def fit(
        cls, features: Tensor, diagonal: Tensor, kernel: Kernel, rank: int, rng: np.random.Generator
    ) -> Self:
        """Draw landmarks in proportion to `κ_ii`, which covers CORAL's heavy tails."""
        priority = diagonal.cpu().numpy() / rng.exponential(size=len(features))
        rank = min(rank, len(features))
        return cls.through(features[np.argpartition(-priority, rank - 1)[:rank]], kernel)

    @classmethod
    def through(cls, landmarks: Tensor, kernel: Kernel) -> Self:
        precise = landmarks.double()
        correlations, scales = _correlations(kernel(precise, precise))
        factor = torch.linalg.cholesky(correlations)
        whitening = torch.linalg.solve_triangular(factor, scales.diag(), upper=False).T
        return cls(kernel, landmarks, whitening.to(landmarks))

    def __call__(self, points: Tensor) -> Tensor:
        """`(n, d) → (n, r)`."""
        phi, rows = points.new_empty(len(points), len(self.landmarks)), self.block_rows
        for start in range(0, len(points), rows):
            values = self.kernel(points[start : start + rows], self.landmarks)
            torch.mm(values, self.whitening, out=phi[start : start + rows])
        return phi

    @property
    def block_rows(self) -> int:
        values = GPU_BLOCK_VALUES if self.landmarks.is_cuda else CPU_BLOCK_VALUES
        return max(values // max(self.landmarks.shape), LEAST_BLOCK_ROWS)


def exact_features(points: Tensor, kernel: Kernel) -> Tensor | None:
    """`(n, n)` features with the kernel's own products, or None if rounding has spoilt those."""
    gram = kernel(points, points).double()
    factor, failed = torch.linalg.cholesky_ex(_correlations(gram)[0])
    return None if failed else (factor * gram.diagonal().sqrt()[:, None]).to(points).contiguous()


def _correlations(gram: Tensor) -> tuple[Tensor, Tensor]:
    """The matrix scaled to a unit diagonal plus the ridge, and each row's factor."""
    scales = gram.diagonal().rsqrt().nan_to_num(posinf=0)
    correlations = gram * scales * scales[:, None]
    correlations.diagonal().fill_(1 + RIDGE)
    return correlations, scales
