"""A sparse X, by compressed columns. Taking columns copies no entries, and centring is implicit."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, read_only
from ..jit import kernel, kernel_type
from .base import Design, Moments
from .products import mirror
from .threads import share

SLAB_ENTRIES = 30_000
SHARE = 64  # columns that a thread takes in turn


@kernel_type
class SparseColumns(NamedTuple):
    values: Floats
    rows: NDArray[np.uint32]  # unsigned, which spares kernels the test for a negative index
    starts: Ints
    ends: Ints

    def stored(self, j: int) -> tuple[NDArray[np.uint32], Floats]:
        return self.rows[self.starts[j] : self.ends[j]], self.values[self.starts[j] : self.ends[j]]

    def dot(self, j: int, vector: Floats) -> float:
        # Unrolled by hand: the vector gathers that LLVM would choose are slower.
        values, rows, one = self.values, self.rows, np.uint64(1)
        t, end, even, odd = np.uint64(self.starts[j]), np.uint64(self.ends[j]), 0.0, 0.0
        while t + one < end:
            even += values[t] * vector[rows[t]]
            odd += values[t + one] * vector[rows[t + one]]
            t += one + one
        return even + odd + (values[t] * vector[rows[t]] if t < end else 0.0)

    def weighted_dot(self, j: int, weights: Floats, vector: Floats) -> float:
        total = 0.0
        for t in range(np.uint64(self.starts[j]), np.uint64(self.ends[j])):
            total += self.values[t] * weights[self.rows[t]] * vector[self.rows[t]]
        return total

    def axpy(self, j: int, scale: float, vector: Floats) -> None:
        for t in range(np.uint64(self.starts[j]), np.uint64(self.ends[j])):
            vector[self.rows[t]] += scale * self.values[t]

    def weighted_axpy(self, j: int, scale: float, weights: Floats, vector: Floats) -> None:
        for t in range(np.uint64(self.starts[j]), np.uint64(self.ends[j])):
            vector[self.rows[t]] += scale * self.values[t] * weights[self.rows[t]]

    def cross(self, j: int, other: int, weights: Floats) -> float:
        total, t, u, varying = 0.0, self.starts[j], self.starts[other], len(weights) > 1
        if j == other:
            for s in range(np.uint64(t), np.uint64(self.ends[j])):
                total += self.values[s] * self.values[s] * weights[self.rows[s] * varying]
            return total
        while t < self.ends[j] and u < self.ends[other]:
            row, other_row = self.rows[t], self.rows[u]
            if row == other_row:
                total += self.values[t] * self.values[u] * weights[row * varying]
            t, u = t + (row <= other_row), u + (other_row <= row)
        return total


class SparseDesign(Design):
    def __init__(self, columns: SparseColumns, n: int, means: Floats | None = None) -> None:
        self._columns, self.means, self.shape = columns, means, (n, len(columns.starts))

    @classmethod
    def of(cls, X: Any) -> "SparseDesign":
        rows, pointers = X.indices.astype(np.int32, copy=False).view(np.uint32), X.indptr.astype(np.int64)
        return cls(SparseColumns(read_only(X.data), read_only(rows), pointers[:-1], pointers[1:]), X.shape[0])

    def _matvec(self, coef: Floats) -> Floats:
        eta = np.zeros((coef.shape[1], self.shape[0]))
        _combine(self._columns, np.ascontiguousarray(coef), eta)
        return eta

    def _rmatvec(self, residual: Floats) -> Floats:
        p, residual = self.shape[1], np.ascontiguousarray(residual)
        out = np.empty((p, len(residual)))
        share(self.entries * len(residual), _correlate, self._columns, residual, out)
        return out

    @cached_property
    def entries(self) -> int:
        return int((self._columns.ends - self._columns.starts).sum())

    @property
    def pass_cost(self) -> float:
        return 5 * self.entries + 30 * self.shape[1]

    @property
    def columns(self) -> SparseColumns:
        return self._columns

    @property
    def take_cost(self) -> float:
        return 1.0

    def moments(self, weights: Floats, residual: Floats, centre: bool) -> Moments:
        sums = np.empty((3, self.shape[1]))
        _sums(self._columns, weights, residual, centre, sums)
        return Moments(sums[0], sums[1], sums[2])

    def shifted(self, shifts: Floats) -> "SparseDesign":
        values, _, starts, ends = self._columns
        moved = read_only(values - np.repeat(shifts, ends - starts))
        return SparseDesign(self._columns._replace(values=moved), self.shape[0])

    def take(self, columns: Ints, known: Design | None = None) -> "SparseDesign":
        values, rows, starts, ends = self._columns
        means = None if self.means is None else self.means[columns]
        return SparseDesign(SparseColumns(values, rows, starts[columns], ends[columns]), self.shape[0], means)

    def after_ones(self) -> "SparseDesign":
        n = self.shape[0]
        pointers = np.concatenate([[0, n], self._columns.ends - self._columns.starts]).cumsum()
        values, rows = np.empty(pointers[-1]), np.empty(pointers[-1], np.uint32)
        values[:n], rows[:n] = 1.0, np.arange(n)
        _pack(self._columns, values[n:], rows[n:])
        return SparseDesign(SparseColumns(read_only(values), read_only(rows), pointers[:-1], pointers[1:]), n)

    def gram(self, weights: Floats, out: Floats, first: int = 0) -> None:
        n, p = self.shape
        scales = np.empty((1, n))
        scales[:] = np.sqrt(weights)
        if self.means is None:
            out[first:p, :p] = 0.0
        else:
            np.multiply(-self.means[first:, None], self.means, out=out[first:p, :p])
        self._add_gram(np.zeros(p, np.int64), scales, out, first)

    def scaled_gram(self, columns: Ints, tasks: Ints, scales: Floats) -> Floats:
        gram = np.zeros((len(columns), len(columns)))
        self.take(columns)._add_gram(tasks, scales, gram, 0)
        return gram

    def _add_gram(self, tasks: Ints, scales: Floats, out: Floats, first: int) -> None:
        # A slab of rows at a time keeps the transposed entries in cache, and the memory small.
        n, entries = self.shape[0], self.entries
        slab = min(n, max(64, n * max(SLAB_ENTRIES, 20 * len(tasks)) // max(entries, 1)))
        room, spans = min(entries, slab * len(tasks)), np.empty((slab, 2), np.uint64)
        by_row = np.empty(room, np.uint32), np.empty(room)
        part = self._columns._replace(starts=self._columns.starts.copy(), ends=self._columns.starts.copy())
        for top in range(0, n, slab):
            _next_slab(part, self._columns.ends, top, spans)
            _add_lower_gram(part, tasks, scales, first, top, spans, *by_row, out)
        mirror(out.T, first, len(tasks))

    def gram_cost(self) -> float:
        return self.entries * (80 + 5 * self.entries / self.shape[0]) + 20 * self.shape[1] ** 2


@kernel
def _combine(columns: SparseColumns, coef: Floats, eta: Floats) -> None:
    for k in range(coef.shape[1]):
        for j in range(len(coef)):
            if coef[j, k] != 0:
                columns.axpy(j, coef[j, k], eta[k])


@kernel
def _correlate(columns: SparseColumns, residual: Floats, out: Floats, part: int, parts: int) -> None:
    for k in range(len(residual)):
        vector = residual[k]
        for first in range(part * SHARE, len(out), parts * SHARE):
            for j in range(first, min(first + SHARE, len(out))):
                out[j, k] = columns.dot(j, vector)


@kernel
def _sums(columns: SparseColumns, weights: Floats, residual: Floats, centre: bool, sums: Floats) -> None:
    n, uniform = len(weights), True
    for i in range(n):
        uniform &= weights[i] == weights[0]
    for j in range(len(columns.starts)):
        rows, values = columns.stored(j)
        # Only a full column can sit far from zero; summing it about its first value keeps the digits.
        origin = values[0] if centre and len(rows) == n else 0.0
        mean = square = correlation = 0.0
        for t in range(len(rows)):
            x = values[t] - origin
            weighted = (weights[0] if uniform else weights[rows[t]]) * x
            mean += weighted
            square += weighted * x
            correlation += residual[rows[t]] * x
        mean *= centre
        spread = square - mean * mean
        sums[0, j], sums[1, j], sums[2, j] = (
            origin + mean,
            spread * (not spread <= 1e-14 * square),
            correlation,
        )


@kernel
def _pack(columns: SparseColumns, values: Floats, rows: NDArray[np.uint32]) -> None:
    filled = 0
    for j in range(len(columns.starts)):
        for t in range(columns.starts[j], columns.ends[j]):
            values[filled], rows[filled] = columns.values[t], columns.rows[t]
            filled += 1


@kernel
def _next_slab(part: SparseColumns, ends: Ints, top: int, spans: NDArray[np.uint64]) -> None:
    """Move each column of `part` on to the rows from `top`, and give each row an empty span of the right room."""
    spans[:] = 0
    for j in range(len(ends)):
        t = part.starts[j] = part.ends[j]
        while t < ends[j] and part.rows[np.uint64(t)] < top + len(spans):
            spans[np.uint64(part.rows[np.uint64(t)] - top), 1] += np.uint64(1)
            t += 1
        part.ends[j] = t
    filled = np.uint64(0)
    for row in range(len(spans)):
        length = spans[row, 1]
        spans[row, 0] = spans[row, 1] = filled
        filled += length


@kernel
def _add_lower_gram(
    part: SparseColumns,
    tasks: Ints,
    scales: Floats,
    first: int,
    top: int,
    spans: NDArray[np.uint64],
    row_columns: NDArray[np.uint32],
    row_values: Floats,
    out: Floats,
) -> None:
    """Transpose column by column; each entry meets those already filed in its row."""
    for j in range(len(tasks)):
        rows, values = part.stored(j)
        scale, target = scales[tasks[j]], out[j]
        for t in range(len(rows)):
            i = np.uint64(rows[t] - top)
            x, slot = values[t] * scale[rows[t]], spans[i, 1]
            row_columns[slot], row_values[slot] = j, x
            spans[i, 1] = slot + np.uint64(1)
            if j >= first:
                for other in range(spans[i, 0], slot + np.uint64(1)):
                    target[row_columns[other]] += x * row_values[other]
