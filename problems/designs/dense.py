"""A dense X, left in the memory order in which it came."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask, read_only
from ..jit import by_order, kernel, kernel_type
from ..memory import copy_into, scratch
from .base import Design, Moments
from .products import UNSHIFTED, mirror, products
from .threads import share

SHARED_WIDTH = 256  # columns; threads that took fewer each would mostly fetch the same pages


@kernel_type
class DenseColumns(NamedTuple):
    values: Floats  # a row per column of X

    def dot(self, j: int, vector: Floats) -> float:
        column, total = self.values[j], 0.0
        for i in range(len(column)):
            total += column[i] * vector[i]
        return total

    def weighted_dot(self, j: int, weights: Floats, vector: Floats) -> float:
        column, total = self.values[j], 0.0
        for i in range(len(column)):
            total += column[i] * weights[i] * vector[i]
        return total

    def axpy(self, j: int, scale: float, vector: Floats) -> None:
        column = self.values[j]
        for i in range(len(column)):
            vector[i] += scale * column[i]

    def weighted_axpy(self, j: int, scale: float, weights: Floats, vector: Floats) -> None:
        column = self.values[j]
        for i in range(len(column)):
            vector[i] += scale * weights[i] * column[i]

    def cross(self, j: int, other: int, weights: Floats) -> float:
        if len(weights) == 1:
            return float(weights[0] * self.dot(j, self.values[other]))
        return self.weighted_dot(j, weights, self.values[other])


class DenseDesign(Design):
    def __init__(self, X: Floats, means: Floats | None = None, store: Floats | None = None) -> None:
        self.X, self.means, self.shape = X, means, (len(X), X.shape[1])
        self._store = store  # the buffer behind a take, with room for more columns

    def _matvec(self, coef: Floats) -> Floats:
        eta: Floats = np.dot(coef.T, self.X.T)
        return eta

    def _rmatvec(self, residual: Floats) -> Floats:
        if len(residual) == 1 or not self.X.flags.f_contiguous:
            return np.ascontiguousarray(np.dot(residual, self.X).T)
        return self._products_with(np.arange(self.shape[1]), residual)

    def rmatvec_of(self, columns: Ints, residual: Floats) -> Floats:
        out = self._products_with(columns, residual)
        if self.means is not None:
            out -= self.means[columns, None] * residual.sum(axis=1)
        return out

    def _products_with(self, columns: Ints, residual: Floats) -> Floats:
        out = np.zeros((len(columns), len(residual)))
        products(np.ascontiguousarray(residual), np.arange(len(residual)), self.X.T, columns, out)
        return out

    @property
    def entries(self) -> int:
        return self.X.size

    @property
    def columns(self) -> DenseColumns:
        return DenseColumns(read_only(np.ascontiguousarray(self.X.T, np.float64)))

    @property
    def take_cost(self) -> float:
        return 4.0 if self.X.flags.f_contiguous else 20.0

    def moments(self, weights: Floats, residual: Floats, centre: bool) -> Moments:
        sums = np.zeros((3, self.shape[1]))
        add_up, lines = (_sums_by_column, self.X.T) if self.X.flags.f_contiguous else (_sums_by_row, self.X)
        work = self.entries if self.shape[1] >= SHARED_WIDTH else 0
        share(work, add_up, lines, weights, residual, centre, int(weights.argmax()), sums)
        return Moments(sums[0], sums[1], sums[2])

    def shifted(self, shifts: Floats, rows: Mask) -> DenseDesign:
        return DenseDesign(read_only(self.X - shifts))

    def take(self, columns: Ints, known: Design | None = None) -> DenseDesign:
        (n, p), count = self.shape, len(columns)
        first, store = (known.shape[1], known._store) if isinstance(known, DenseDesign) else (0, None)
        if store is None or count > len(store):
            old, store = store, scratch(max(count, min(p, 4 * count + 512)), n)
            if old is not None:
                store[:first] = old[:first]
        share(self.take_cost * n * (count - first), self._gather_part, columns[first:], store[first:count])
        return DenseDesign(read_only(store[:count].T), store=store)

    def _gather_part(self, columns: Ints, out: Floats, part: int, parts: int) -> None:
        own = slice(len(columns) * part // parts, len(columns) * (part + 1) // parts)
        gather(self.X, columns[own], UNSHIFTED if self.means is None else self.means, out[own])

    def narrowed(self, columns: Ints) -> DenseDesign:
        assert self._store is not None
        _move_up(self._store, columns)
        return DenseDesign(read_only(self._store[: len(columns)].T), store=self._store)

    def after_ones(self) -> DenseDesign:
        store = np.empty((self.shape[1] + 1, self.shape[0]))
        store[0], store[1:] = 1.0, self.X.T
        return DenseDesign(read_only(store.T))

    def gram(self, weights: Floats, out: Floats, first: int = 0) -> None:
        columns = np.arange(self.shape[1])
        out[: len(columns), first : len(columns)] = 0.0
        self.add_cross_products(weights, columns[first:], columns, out, upper=True)
        mirror(out, first, len(columns))

    def add_cross_products(
        self, weights: Floats, few: Ints, many: Ints, out: Floats, upper: bool = False
    ) -> None:
        """Add to `out` the block (many, few) of the Gram matrix. Centring one side centres the product."""
        products(self.X.T, few, self.X.T, many, out, weights, self.means, upper)

    def gram_cost(self) -> float:
        return self.entries * (4 + self.shape[1] / 12) + 8 * self.shape[1] ** 2


@kernel
def _sums_by_column(
    values: Floats,
    weights: Floats,
    residual: Floats,
    centre: bool,
    anchor: int,
    sums: Floats,
    part: int,
    parts: int,
) -> None:
    first, last = len(values) * part // parts, len(values) * (part + 1) // parts - 1
    half = (last - first) // 2 + 1
    # Two columns at a time, far apart, since memory serves several streams faster than one.
    for j in range(first, first + half):
        k = min(j + half, last)
        A, B = values[j], values[k]
        from_a, from_b = np.float64(A[anchor]) * centre, np.float64(B[anchor]) * centre
        ma = mb = sa = sb = ca = cb = 0.0
        for i in range(len(weights)):
            w, r, a, b = weights[i], residual[i], A[i] - from_a, B[i] - from_b
            ma, sa, ca = ma + w * a, sa + w * a * a, ca + r * a
            mb, sb, cb = mb + w * b, sb + w * b * b, cb + r * b
        ma, mb = ma * centre, mb * centre
        sums[0, j], sums[1, j], sums[2, j] = from_a + ma, sa - ma * ma, ca
        sums[0, k], sums[1, k], sums[2, k] = from_b + mb, sb - mb * mb, cb


@kernel
def _sums_by_row(
    X: Floats,
    weights: Floats,
    residual: Floats,
    centre: bool,
    anchor: int,
    sums: Floats,
    part: int,
    parts: int,
) -> None:
    n, own = len(X), slice(X.shape[1] * part // parts, X.shape[1] * (part + 1) // parts)
    references, means, squares, correlations = X[anchor][own], sums[0][own], sums[1][own], sums[2][own]
    # Likewise four rows at a time, which also stores each sum less often. Rows past the end get no weight.
    quarter = (n + 3) // 4
    for a in range(quarter):
        b, c, d = min(a + quarter, n - 1), min(a + 2 * quarter, n - 1), min(a + 3 * quarter, n - 1)
        in_b, in_c, in_d = a + quarter < n, a + 2 * quarter < n, a + 3 * quarter < n
        wa, wb, wc, wd = weights[a], weights[b] * in_b, weights[c] * in_c, weights[d] * in_d
        ra, rb, rc, rd = residual[a], residual[b] * in_b, residual[c] * in_c, residual[d] * in_d
        A, B, C, D = X[a][own], X[b][own], X[c][own], X[d][own]
        for j in range(len(means)):
            reference = np.float64(references[j]) * centre
            xa, xb, xc, xd = A[j] - reference, B[j] - reference, C[j] - reference, D[j] - reference
            means[j] += wa * xa + wb * xb + wc * xc + wd * xd
            squares[j] += wa * xa * xa + wb * xb * xb + wc * xc * xc + wd * xd * xd
            correlations[j] += ra * xa + rb * xb + rc * xc + rd * xd
    for j in range(len(means)):
        mean = means[j] * centre
        squares[j] -= mean * mean
        means[j] = references[j] * centre + mean


@kernel
def _gather_by_column(X: Floats, columns: Ints, means: Floats, out: Floats) -> None:
    for q in range(len(columns)):
        source, target, mean = X.T[columns[q]], out[q], means[columns[q]] if len(means) else 0.0
        for i in range(len(source)):
            target[i] = source[i] - mean


@kernel
def _move_up(store: Floats, columns: Ints) -> None:
    for q in range(len(columns)):
        if columns[q] > q:
            copy_into(store[q], store[columns[q]])


@kernel
def _gather_by_row(X: Floats, columns: Ints, means: Floats, out: Floats) -> None:
    # A band of rows at a time: its pages stay mapped, and each write fills whole cache lines.
    for start in range(0, len(X), 16):
        band = X[start : start + 16]
        for q in range(len(columns)):
            j, target, mean = np.uint64(columns[q]), out[q, start:], means[columns[q]] if len(means) else 0.0
            for i in range(len(band)):
                target[i] = band[i, j] - mean


# Copies some columns of X into the rows of `out`, less their means (of which there may be none).
gather = by_order(_gather_by_column, _gather_by_row)
