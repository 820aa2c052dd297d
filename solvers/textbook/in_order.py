"""The residual model of one task, for a sweep that reads the columns in the order in which they are stored.

Coefficient q is column q, so nothing is looked up. Every column is still read, and the updates are the same.
"""

from typing import NamedTuple, cast

import numpy as np

from ...problems.arrays import Floats, Ints, unsigned
from ...problems.designs.dense import DenseColumns
from ...problems.jit import inlined, kernel_type
from ...problems.memory import CACHE_LINE
from ...problems.simd import LANES, load, prefetch, splat, store, total
from ..quadratic.models import Model, Naive

AHEAD = 1024  # entries: far enough to hide the wait for memory, and near enough to stay in the cache
STRIDE = 2 * LANES


@kernel_type
class InOrder(NamedTuple):
    naive: Naive
    residual: Floats  # the one row of its state

    def correlation(self, q: int) -> float:
        return float(self.naive.stored.dot(q, self.residual) + self.naive.means[q] * self.residual[-1])

    def move(self, q: int, delta: float) -> None:
        self.naive.move(q, delta)


@kernel_type
class Streamed(NamedTuple):
    """For a dense X and equal weights. X keeps arriving from memory, as a move also reads the next column."""

    values: Floats  # a row per column of X
    means: Floats
    weight: float
    residual: Floats
    next_column: Ints  # of the last move
    next_product: Floats  # of that column with the residual

    def correlation(self, q: int) -> float:
        known = self.next_column[0] == np.int64(q)
        product = self.next_product[0] if known else _dot(self.values[q], self.residual)
        return float(product + self.means[q] * self.residual[-1])

    def move(self, q: int, delta: float) -> None:
        following = min(int(np.int64(q)) + 1, len(self.values) - 1)
        product = _axpy_and_dot(-delta * self.weight, self.values[q], self.values[following], self.residual)
        self.next_column[0], self.next_product[0] = following, product
        self.residual[-1] += delta * self.means[q]


def in_order(model: Model) -> Model:
    """A stand-in for a model over all the columns, which serves `Descent.update` alone."""
    if not isinstance(model, Naive) or model.several:
        return model
    stored, residual = model.stored, model.state[0]
    if not isinstance(stored, DenseColumns) or model.weights.size > 1:
        return cast(Model, InOrder(model, residual))
    weight = model.weights.item()
    return cast(Model, Streamed(stored.values, model.means, weight, residual, np.full(1, -1), np.empty(1)))


@inlined
def _fetch_ahead(column: Floats, i: int) -> None:
    """A prefetch is only a hint, so it may point into the next column, or past the end of X."""
    prefetch(column, unsigned(i + AHEAD))
    if LANES > CACHE_LINE:
        prefetch(column, unsigned(i + AHEAD + CACHE_LINE))


@inlined
def _dot(column: Floats, vector: Floats) -> float:
    whole = len(column) - len(column) % STRIDE
    first = second = splat(0.0)
    for i in range(0, whole, STRIDE):
        _fetch_ahead(column, i)
        _fetch_ahead(column, i + LANES)
        first = first + load(column, i) * load(vector, i)
        second = second + load(column, i + LANES) * load(vector, i + LANES)
    product = total(first + second)
    for t in range(unsigned(whole), unsigned(len(column))):
        product += column[t] * vector[t]
    return product


@inlined
def _axpy_and_dot(scale: float, moved: Floats, column: Floats, vector: Floats) -> float:
    """Add scale·moved to the vector, and return its product with the column."""
    whole = len(column) - len(column) % LANES
    sums = splat(0.0)
    for i in range(0, whole, LANES):
        _fetch_ahead(column, i)
        updated = load(vector, i) + scale * load(moved, i)
        store(vector, i, updated)
        sums = sums + load(column, i) * updated
    product = total(sums)
    for t in range(unsigned(whole), unsigned(len(column))):
        vector[t] += scale * moved[t]
        product += column[t] * vector[t]
    return product
