"""The user's X as the certificate reads it: through NumPy and SciPy, with statistics of its own."""

from functools import cached_property

import numpy as np

from .arrays import Floats, Ints, Matrix

FAR_OFFSET = 100.0  # standard deviations from zero, past which a column is centred before any product
FEW_COLUMNS = 1 / 20  # gathering a smaller share of the columns beats a pass over them all
FEW_ENTRIES = 100_000  # so few cost less to read, or to densify, than to select


class PlainDesign:
    """X − 1·meansᵀ, with zeros in the rows of no weight. Only columns with a far offset are copied.

    Vectors over the rows are (tasks, n) arrays, and vectors over the columns are (p, tasks).
    """

    def __init__(self, X: Matrix, weights: Floats, centre: bool) -> None:
        self._X, self._Xt, self._weights = X, X.T, weights
        self._rows, self._weightless = np.flatnonzero(weights), np.flatnonzero(weights == 0)
        self.means: Floats = _times(self._Xt, weights[:, None])[:, 0] if centre else np.zeros(X.shape[1])
        self._far = np.empty(0, np.int64)
        if centre or len(self._weightless):  # otherwise nothing cancels or overflows, which spares a pass
            self._far = np.flatnonzero(~(FAR_OFFSET**2 * self._variances >= self.means**2))
        self._centred = np.empty((len(self._rows), 0))  # the far columns, on the rows that have weight
        if len(self._far):
            shares, block = weights[self._rows], dense(X[:, self._far][self._rows])
            if centre:
                self.means[self._far], block = _centred(block, shares)
            self._centred, self._variances[self._far] = block, _mean_squares(block, shares)
        self._near_means = self.means.copy()
        self._near_means[self._far] = 0.0

    @cached_property
    def _variances(self) -> Floats:
        return _mean_squares(self._X, self._weights) - self.means**2

    @cached_property
    def norms(self) -> Floats:
        """Root mean squares; exactly zero for a constant column."""
        return np.sqrt(self._variances)

    def matvec(self, coef: Floats) -> Floats:
        near = coef.copy()
        near[self._far] = 0.0
        support = np.flatnonzero(near.any(axis=1))
        if self._X.size > FEW_ENTRIES and len(support) < FEW_COLUMNS * len(coef):
            product = _times(self._X[:, support], near[support])
        else:
            product = _times(self._X, near)
        eta: Floats = np.ascontiguousarray((product - self._near_means @ near).T)
        if len(self._far):
            eta[:, self._rows] += (self._centred @ coef[self._far]).T
        eta[:, self._weightless] = 0.0
        return eta

    def rmatvec(self, residual: Floats) -> Floats:
        """The residual is zero in the rows of no weight."""
        by_blas = isinstance(self._X, np.ndarray) and self._X.dtype == np.float64
        product = (residual @ self._X).T if by_blas else _times(self._Xt, residual.T)
        correlations: Floats = np.ascontiguousarray(product - self.means[:, None] * residual.sum(axis=1))
        if len(self._far):
            correlations[self._far] = (residual[:, self._rows] @ self._centred).T
        return correlations

    def columns(self, chosen: Ints) -> Matrix:
        """Those columns, each up to a constant if X is centred. Many sparse ones stay sparse."""
        near = self._X[:, chosen]
        if isinstance(near, np.ndarray) or near.shape[0] * len(chosen) <= max(FEW_ENTRIES, 4 * near.size):
            block = dense(near) - self.means[chosen]
            block[self._weightless] = 0.0
            if len(self._far):
                places = np.flatnonzero(np.isin(chosen, self._far))
                block[np.ix_(self._rows, places)] = self._centred[:, self._far.searchsorted(chosen[places])]
            return block
        from scipy import sparse

        is_far = np.isin(chosen, self._far)
        near, far = near[:, ~is_far], np.zeros((near.shape[0], np.count_nonzero(is_far)))
        far[self._rows] = self._centred[:, self._far.searchsorted(chosen[is_far])]
        near.data = np.where(np.isin(near.indices, self._weightless), 0.0, near.data)
        order = np.argsort(is_far, kind="stable").argsort()
        return sparse.hstack([near, sparse.csc_array(far)], format="csc")[:, order]


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray(), np.float64)


def _times(X: Matrix, columns: Floats) -> Floats:
    """In float64. `@` would first widen all of a narrower X, whereas einsum widens a little at a time."""
    if X.dtype == np.float64:
        return np.asarray(X @ columns)
    return np.stack([np.einsum("ij,j->i", X, column) for column in columns.T], axis=1)


def count_nonzero(matrix: Matrix) -> int:
    # NumPy counts truth values several times faster than numbers.
    return int(np.count_nonzero(matrix != 0) if isinstance(matrix, np.ndarray) else matrix.count_nonzero())


def is_identity(X: Matrix) -> bool:
    return X.shape[0] == X.shape[1] and bool((X.diagonal() == 1).all()) and count_nonzero(X) == X.shape[0]


def _mean_squares(X: Matrix, weights: Floats) -> Floats:
    if not isinstance(X, np.ndarray):
        from scipy.sparse import csr_array

        squares = csr_array((X.data**2, X.indices, X.indptr), shape=X.shape[::-1]) @ weights
    elif weights.min() == weights.max():  # einsum is several times faster on two operands
        squares = weights[0] * np.einsum("ij,ij->j", X, X, dtype=np.float64)
    else:
        squares = np.einsum("i,ij,ij->j", weights, X, X, dtype=np.float64)
    return np.asarray(squares)


def _centred(block: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The means, and the block less them. Taking out one of its own rows first loses no digit."""
    heaviest = block[weights.argmax()].copy()
    block -= heaviest
    rest = weights @ block
    block -= rest
    return heaviest + rest, block
