"""Matrix completion in memory proportional to the observed entries and the answer's factors."""

import math
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Matrix, as_floats, as_number, read_only
from .low_rank import LowRank
from .referee import LEAST_SQUARE
from .spectral_norm import spectral_norm_bound

MAX_SIDES = 5_000_000  # rows + columns
MAX_ENTRIES = 2**31 - 1


class Sparse(Protocol):
    """A SciPy sparse matrix, to the type checker."""

    def tocsr(self) -> Matrix: ...


class SparseCompletion:
    """Minimise Σ w_i·½(Y_ij − β_ij)² + λ‖β‖_* over the stored entries of Y. `Problem.completion` builds one.

    Y is a canonical CSR array, and the weights of its rows sum to one.
    """

    convex = True

    def __init__(self, Y: Matrix, weights: Floats) -> None:
        self.Y, self.weights = Y, weights
        self.coef_shape: tuple[int, int] = Y.shape

    def __repr__(self) -> str:
        return f"SparseCompletion({self.Y.shape[0]} × {self.Y.shape[1]}, {self.Y.nnz} observed)"

    @cached_property
    def scale(self) -> float:
        """What a gap is relative to: the objective at β = 0."""
        return float(self.weighted(self.Y.data).data @ self.Y.data) / 2 or 1.0

    def lambda_max(self) -> float:
        """The least λ at which β is zero."""
        return self._lambda_max

    @cached_property
    def _lambda_max(self) -> float:
        return spectral_norm_bound(self.weighted(self.Y.data))

    def objective(self, lam: float, coef: LowRank, intercept: ArrayLike | None = 0.0) -> float:
        lam, coef = as_number(lam, "lam"), self.checked(coef, intercept)
        if not coef.is_finite():
            return math.nan
        errors = self.errors(coef)
        return float(self.weighted(errors).data @ errors) / 2 + lam * float(coef.svd()[1].sum())

    def errors(self, coef: LowRank) -> Floats:
        """Y − β at the observed entries."""
        rows = np.arange(self.Y.shape[0], dtype=np.int32).repeat(np.diff(self.Y.indptr))
        errors = coef.predict(rows, self.Y.indices)
        np.subtract(self.Y.data, errors, out=errors)
        return errors

    def weighted(self, values: Floats) -> Matrix:
        """A matrix with the pattern of Y, which holds these values times the weights of their rows."""
        entries = self.weights.repeat(np.diff(self.Y.indptr))
        entries *= values
        return type(self.Y)((entries, self.Y.indices, self.Y.indptr), shape=self.Y.shape)

    def checked(self, coef: object, intercept: ArrayLike | None) -> LowRank:
        if not isinstance(coef, LowRank):
            raise ValueError(
                f"coef must be a LowRank(left, right) for a sparse completion, not {type(coef).__name__}"
            )
        if coef.shape != self.coef_shape:
            raise ValueError(f"coef must have shape {self.coef_shape}, not {coef.shape}")
        if intercept is not None and as_floats(intercept, "intercept").any():
            raise ValueError("the problem has no intercept, but a non-zero one was given")
        return coef


def as_observed(Y: Matrix) -> Matrix:
    """A user's sparse Y as a canonical float64 CSR array, copied only if it is not one. Stored zeros stay."""
    from scipy.sparse import csr_array

    if Y.ndim != 2 or not Y.nnz:
        raise ValueError("Y must be a matrix with at least one observed entry")
    if sum(Y.shape) > MAX_SIDES:
        raise ValueError(f"a sparse Y may have {MAX_SIDES:,} rows and columns in all, not {sum(Y.shape):,}")
    if Y.nnz > MAX_ENTRIES:
        raise ValueError(f"a sparse Y may have {MAX_ENTRIES:,} stored entries, not {Y.nnz:,}")
    if Y.format in ("dia", "bsr"):
        raise ValueError(
            f"the {Y.format} format pads with zeros, which cannot be told from observed ones; give Y as coo or csr"
        )
    rows = Y.tocsr()  # which sums the duplicates of some formats
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    if rows.nnz < Y.nnz:
        raise ValueError(f"Y has more than one entry at {_first_duplicate(Y)}; keep one, or their mean")
    values = as_floats(rows.data[: rows.nnz], "Y")
    for entry in np.flatnonzero(~np.isfinite(values))[:1]:
        place = f"row {rows.indptr.searchsorted(entry, 'right') - 1}, column {rows.indices[entry]}"
        raise ValueError(f"Y has NaN or infinity at {place}; a sparse Y stores only its observed entries")
    largest = float(max(values.max(), -values.min()))
    if largest and not LEAST_SQUARE < largest * largest < 1 / LEAST_SQUARE:
        raise ValueError(f"Y is too {'large' if largest > 1 else 'small'} to square in float64; rescale it")
    parts = values, rows.indices[: rows.nnz], rows.indptr
    return csr_array(tuple(read_only(np.ascontiguousarray(part)) for part in parts), shape=Y.shape)


def _first_duplicate(Y: Matrix) -> str:
    places = np.sort(np.ravel_multi_index(Y.tocoo().coords, Y.shape))
    row, column = divmod(places[np.diff(places).argmin()], Y.shape[1])
    return f"row {row}, column {column}"
