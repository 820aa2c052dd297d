"""The sum of β's singular values."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .base import Penalty, Term

PARTIAL_FROM = 60  # the shorter side from which computing only some eigenvectors pays


@dataclass(frozen=True)
class NuclearNorm(Penalty):
    name = "nuclear"

    def bind(self, p: int, tasks: int) -> Term:
        return NuclearTerm()


class NuclearTerm(Term):
    def value(self, coef: Floats, lam: float) -> float:
        return lam * float(np.linalg.svd(coef, compute_uv=False).sum())

    def prox(self, point: Floats, lam: float, step: float) -> Floats:
        """Singular-value thresholding."""
        left, values, right = singular_triplets_above(point, lam * step)
        return (left * (values - lam * step)) @ right

    def dual_norm(self, correlations: Floats) -> float:
        tall = correlations if len(correlations) >= correlations.shape[1] else correlations.T
        return float(np.sqrt(max(np.linalg.eigvalsh(tall.T @ tall)[-1], 0.0)))


def singular_triplets_above(matrix: Floats, threshold: float) -> tuple[Floats, Floats, Floats]:
    """The part of the SVD whose values exceed `threshold`."""
    if len(matrix) < matrix.shape[1]:
        left, values, right = singular_triplets_above(matrix.T, threshold)
        return right.T, values, left.T
    # Squaring loses the small values, so the short side's Gram matrix serves only for a high threshold.
    if threshold > 1e-3 * np.linalg.norm(matrix):
        squares, vectors = _eigenpairs_above(matrix.T @ matrix, threshold**2)
        values = np.sqrt(squares)
        return matrix @ vectors / values, values, vectors.T
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    rank = int((values > threshold).sum())
    return left[:, :rank], values[:rank], right[:rank]


def _eigenpairs_above(gram: Floats, floor: float) -> tuple[Floats, Floats]:
    if len(gram) >= PARTIAL_FROM:
        from scipy.linalg import eigh

        return eigh(gram, subset_by_value=(floor, np.inf), check_finite=False)  # type: ignore[no-any-return]
    values, vectors = np.linalg.eigh(gram)
    first = values.searchsorted(floor, "right")
    return values[first:], vectors[:, first:]
