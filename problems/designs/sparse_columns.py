"""Operations on one compressed column."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..jit import kernel_type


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
        t, end = np.uint64(self.starts[j]), np.uint64(self.ends[j])
        a = b = c = d = 0.0
        while t + np.uint64(3) < end:
            u = t + one + one
            a, b = a + values[t] * vector[rows[t]], b + values[t + one] * vector[rows[t + one]]
            c, d = c + values[u] * vector[rows[u]], d + values[u + one] * vector[rows[u + one]]
            t = u + one + one
        while t < end:
            a, t = a + values[t] * vector[rows[t]], t + one
        return a + b + c + d

    def weighted_dot(self, j: int, weights: Floats, vector: Floats) -> float:
        total = 0.0
        for t in range(np.uint64(self.starts[j]), np.uint64(self.ends[j])):
            total += self.values[t] * weights[self.rows[t]] * vector[self.rows[t]]
        return total

    def axpy(self, j: int, scale: float, vector: Floats) -> None:
        for t in range(np.uint64(self.starts[j]), np.uint64(self.ends[j])):
            vector[self.rows[t]] += scale * self.values[t]

    def unrolled_axpy(self, j: int, scale: float, vector: Floats) -> None:
        """Faster, but slower to compile. A column's rows differ, so four can be read before any is written."""
        values, rows, one = self.values, self.rows, np.uint64(1)
        t, end = np.uint64(self.starts[j]), np.uint64(self.ends[j])
        while t + np.uint64(3) < end:
            u = t + one + one
            a, b, c, d = rows[t], rows[t + one], rows[u], rows[u + one]
            va, vb = vector[a] + scale * values[t], vector[b] + scale * values[t + one]
            vc, vd = vector[c] + scale * values[u], vector[d] + scale * values[u + one]
            vector[a], vector[b], vector[c], vector[d], t = va, vb, vc, vd, u + one + one
        while t < end:
            vector[rows[t]] += scale * values[t]
            t += one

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
