"""The observed entries of a matrix, as the low-rank method reads them. They are stored row by row."""

from typing import NamedTuple

import numpy as np

from ...problems import LowRank, SparseCompletion
from ...problems.arrays import Floats, read_only
from ...problems.designs import SparseDesign
from ...problems.designs.sparse_columns import SparseColumns
from ...problems.designs.threads import share
from ...problems.jit import kernel
from ...problems.memory import scratch
from ...problems.simd import LANES, load, load_some, total


class Sums(NamedTuple):
    """Weighted sums over the observed entries, at the end of a step."""

    loss: float
    alignment: float  # of the residual with β
    curvature: float  # the step's square


class Observed:
    """`errors` are Y − β at these entries, and the residual is the sparse matrix of them times their weights."""

    def __init__(self, problem: SparseCompletion) -> None:
        self._rows = SparseDesign.of(problem.Y.T).columns
        self.y, self.weights, self.shape = self._rows.values, problem.weights, problem.coef_shape
        self.total_weight = float(self.weights @ (self._rows.ends - self._rows.starts))

    def errors(self, matrix: LowRank) -> Floats:
        if not matrix.rank:
            return self.y.copy()
        rest, errors, panel = self._rows, np.empty(len(self.y)), scratch(self.shape[1], LANES)
        for first in range(0, matrix.rank, LANES):
            panel[:] = 0.0
            panel[:, : matrix.rank - first] = matrix.right[:, first : first + LANES]
            share(3 * len(errors), _subtract_panel, rest, matrix.left, first, panel, errors)
            rest = rest._replace(values=read_only(errors))
        return errors

    def _transposed(self, errors: Floats) -> SparseDesign:
        return SparseDesign(self._rows._replace(values=read_only(errors)), self.shape[1])

    def residual_times(self, errors: Floats, vectors: Floats) -> Floats:
        return self.weights[:, None] * self._transposed(errors).rmatvec(vectors.T)

    def residual_transposed_times(self, errors: Floats, vectors: Floats) -> Floats:
        return self._transposed(errors).matvec(self.weights[:, None] * vectors).T

    def sums(self, errors: Floats, ahead: Floats) -> Sums:
        """For a step that went from `ahead` to `errors`."""
        return _sums(self._rows, self.weights, errors, ahead)


@kernel
def _subtract_panel(
    Y: SparseColumns, left: Floats, first: int, panel: Floats, errors: Floats, part: int, parts: int
) -> None:
    """Y's values, less the product of the factors' columns from `first` on."""
    for i in range(len(left) * part // parts, len(left) * (part + 1) // parts):
        row = load_some(left[i, first:])
        for t in range(np.uint64(Y.starts[i]), np.uint64(Y.ends[i])):
            errors[t] = Y.values[t] - total(row * load(panel, Y.rows[t] * LANES))


@kernel
def _sums(Y: SparseColumns, weights: Floats, errors: Floats, ahead: Floats) -> Sums:
    loss = alignment = curvature = 0.0
    for i in range(len(weights)):
        weight = weights[i]
        for t in range(np.uint64(Y.starts[i]), np.uint64(Y.ends[i])):
            error, move = errors[t], ahead[t] - errors[t]
            loss += weight * error * error
            alignment += weight * error * (Y.values[t] - error)
            curvature += weight * move * move
    return Sums(loss / 2, alignment, curvature)
