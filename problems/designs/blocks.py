"""The stored columns as kernels need them when they work on many at once.

    combine(coef, eta)                      adds X·coef to one task's η; `coef` may be strided
    correlate(residual, out)                Xᵀ·residual for one task; `out` may be strided
    correlate_two(…, other, other_out)      and of another vector too, unless `other_out` is empty
    squares(weights, out)                   likewise, each column's weighted sum of squares
    spread(j, start, lane)                  writes column j, from row `start` on, into a zeroed lane of a panel
    by_panel(picks, start, panel, out)      row i of `out` becomes column picks[i], from `start` on, times the panel

A sparse block takes all its rows at once.
"""

from typing import NamedTuple

from ..arrays import Floats, Ints
from ..jit import kernel_type
from ..simd import LANES, store
from .base import Design
from .dense import DenseColumns
from .products import CACHED, TILE, six_by_panel
from .sparse_columns import SparseColumns
from .sparse_products import column_by_panel


@kernel_type
class DenseBlock(NamedTuple):
    """Four columns at a time, so that each entry of the other vector is loaded once for them all."""

    values: Floats  # a row per column of X

    def combine(self, coef: Floats, eta: Floats) -> None:
        values, last = self.values, len(coef) - 1
        a = b = c = held = 0
        ka = kb = kc = 0.0
        for j in range(len(coef) + 3):  # zeros past the end fill up the last four
            d, kd = min(j, last), coef[j] if j <= last else 0.0
            if kd == 0 and j <= last:
                continue
            held += 1
            if held % 4 == 0:
                A, B, C, D = values[a], values[b], values[c], values[d]
                for i in range(len(eta)):
                    eta[i] += ka * A[i] + kb * B[i] + kc * C[i] + kd * D[i]
            a, b, c, ka, kb, kc = b, c, d, kb, kc, kd

    def correlate(self, residual: Floats, out: Floats) -> None:
        self.correlate_two(residual, out, residual, out[:0])

    def correlate_two(self, residual: Floats, out: Floats, other: Floats, other_out: Floats) -> None:
        values, last = self.values, len(out) - 1
        for first in range(0, len(out), 4):
            second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
            A, B, C, D = values[first], values[second], values[third], values[fourth]
            a = b = c = d = e = f = g = h = 0.0
            for i in range(len(residual)):
                r, s = residual[i], other[i]
                a, b, c, d = a + A[i] * r, b + B[i] * r, c + C[i] * r, d + D[i] * r
                e, f, g, h = e + A[i] * s, f + B[i] * s, g + C[i] * s, h + D[i] * s
            out[first], out[second], out[third], out[fourth] = a, b, c, d
            if len(other_out):
                other_out[first], other_out[second], other_out[third], other_out[fourth] = e, f, g, h

    def squares(self, weights: Floats, out: Floats) -> None:
        for j in range(len(out)):
            column, total = self.values[j], 0.0
            for i in range(len(column)):
                total += column[i] * weights[i] * column[i]
            out[j] = total

    def spread(self, j: int, start: int, lane: Floats) -> None:
        column = self.values[j, start:]
        for i in range(len(lane)):
            lane[i] = column[i]

    def by_panel(self, picks: Ints, start: int, panel: Floats, out: Floats) -> None:
        for i in range(0, len(picks), TILE):
            sums = six_by_panel(self.values, picks[i:], start, panel, self.values.size > CACHED)
            for r in range(min(TILE, len(picks) - i)):
                store(out, (i + r) * LANES, sums[r])


@kernel_type
class SparseBlock(NamedTuple):
    columns: SparseColumns

    def combine(self, coef: Floats, eta: Floats) -> None:
        for j in range(len(coef)):
            if coef[j] != 0:
                self.columns.unrolled_axpy(j, coef[j], eta)

    def correlate(self, residual: Floats, out: Floats) -> None:
        for j in range(len(out)):
            out[j] = self.columns.dot(j, residual)

    def correlate_two(self, residual: Floats, out: Floats, other: Floats, other_out: Floats) -> None:
        self.correlate(residual, out)
        self.correlate(other, other_out)

    def squares(self, weights: Floats, out: Floats) -> None:
        for j in range(len(out)):
            out[j] = self.columns.cross(j, j, weights)

    def spread(self, j: int, start: int, lane: Floats) -> None:
        self.columns.axpy(j, 1.0, lane)

    def by_panel(self, picks: Ints, start: int, panel: Floats, out: Floats) -> None:
        for i in range(len(picks)):
            store(out, i * LANES, column_by_panel(self.columns, picks[i], 0, panel))


Block = DenseBlock | SparseBlock


def block_of(design: Design) -> Block:
    columns = design.columns
    if isinstance(columns, SparseColumns):
        return SparseBlock(columns)
    assert isinstance(columns, DenseColumns)
    return DenseBlock(columns.values)
