"""A dense X rounded to one byte an entry, so that a pass reads an eighth as much. Its error is bounded."""

from abc import ABC, abstractmethod
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..jit import inlined, kernel
from ..memory import scratch
from .dense import DenseDesign
from .threads import share

LEVELS = 127
USUAL_RANGE = 4.5  # standard deviations
SPAN = 1024  # columns of a C-ordered X at a time, whose sums stay in the cache while the rows stream past

Bytes: TypeAlias = NDArray[np.int8]
Singles: TypeAlias = NDArray[np.float32]


class Sketch(ABC):
    errors: Floats  # a bound on the weighted norm of each column's error

    @abstractmethod
    def _correlate(self, residual: Floats) -> Floats: ...

    def rmatvec(self, residual: Floats) -> Floats:
        by_task = [self._correlate(vector) for vector in residual]
        return np.column_stack(by_task) if len(by_task) > 1 else by_task[0][:, None]


def sketch_of(design: DenseDesign, curvatures: Floats, weights: Floats) -> Sketch:
    means = np.zeros(len(curvatures)) if design.means is None else design.means
    if design.X.flags.f_contiguous:
        return _ByColumn(design.X.T, means, np.sqrt(curvatures))
    return _ByRow(design.X, means, np.sqrt(curvatures), weights)


class _ByColumn(Sketch):
    """Each column has a step of its own."""

    def __init__(self, columns: Floats, means: Floats, norms: Floats) -> None:
        self.codes, self.steps = (
            _codes_like(columns),
            np.where(norms > 0, norms * (USUAL_RANGE / LEVELS), 1.0),
        )
        share(columns.size, _round, columns, 0, means, None, self.codes, self.steps)
        self.errors = _error_bound(self.steps, norms, columns.shape[1])

    def _correlate(self, residual: Floats) -> Floats:
        size, out = np.abs(residual).max() + 1e-300, np.empty(len(self.steps))
        share(
            self.codes.size / 2,
            _dots,
            self.codes,
            (residual / size).astype(np.float32),
            size,
            self.steps,
            out,
        )
        return out


class _ByRow(Sketch):
    """Columns are standardised, and then each row has a step for each span."""

    def __init__(self, X: Floats, means: Floats, norms: Floats, weights: Floats) -> None:
        (n, p), scales = X.shape, (norms > 0) / (norms + 1e-300)
        self.codes, self.steps, self.norms = (
            _codes_like(X),
            np.full((-(-p // SPAN), n), USUAL_RANGE / LEVELS),
            norms,
        )
        for first, steps in zip(range(0, p, SPAN), self.steps, strict=True):
            span = slice(first, first + SPAN)
            share(n * SPAN, _round, X, first, means[span], scales[span], self.codes, steps)
        self.errors = _error_bound(norms * np.sqrt(self.steps**2 @ weights).repeat(SPAN)[:p], norms, n)

    def _correlate(self, residual: Floats) -> Floats:
        factors, sums = self.steps * residual, np.zeros(len(self.norms), np.float32)
        size = np.abs(factors).max() + 1e-300
        share(self.codes.size / 2, _combine, self.codes, (factors / size).astype(np.float32), sums)
        return size * self.norms * sums  # type: ignore[no-any-return]


def _codes_like(vectors: Floats) -> Bytes:
    return scratch(1, vectors.size // 8 + 1).view(np.int8)[0, : vectors.size].reshape(vectors.shape)


def _error_bound(steps: Floats, norms: Floats, n: int) -> Floats:
    """Half a step, and what a float32 sum of n terms may lose."""
    return steps / 2 + (n + 8) * 2.0**-23 * (norms + steps)


@inlined
def _size_bits(value: float) -> int:
    """Sizes are ordered as their bits are, and a maximum of integers vectorises."""
    return np.float64(abs(value)).view(np.int64)  # type: ignore[return-value]


@kernel
def _round(
    vectors: Floats,
    first: int,
    centres: Floats,
    scales: Floats | None,
    codes: Bytes,
    steps: Floats,
    part: int,
    parts: int,
) -> None:
    """Code each centred vector as multiples of its step. That comes in as a guess, and is raised if it overflows.

    With `scales`, the centres and scales belong to the entries from `first` on; without, to the vectors.
    """
    start, stop = len(vectors) * part // parts, len(vectors) * (part + 1) // parts
    length = vectors.shape[1] if scales is None else len(scales)
    for v in range(start, stop):
        vector, target, centre = vectors[v, first:], codes[v, first:], centres[v if scales is None else 0]
        for _ in range(2):
            inverse, largest = 1 / steps[v], 0
            steps[v] = 1 / inverse  # else LLVM would divide in the loop
            for i in range(length):
                level = inverse * (
                    vector[i] - centre if scales is None else (vector[i] - centres[i]) * scales[i]
                )
                target[i], largest = np.int32(np.rint(level)), max(largest, _size_bits(level))
            if largest < _size_bits(LEVELS + 0.5):
                break
            steps[v] *= np.int64(largest).view(np.float64) / LEVELS


@kernel
def _dots(
    codes: Bytes, vector: Singles, size: float, steps: Floats, out: Floats, part: int, parts: int
) -> None:
    for j in range(len(codes) * part // parts, len(codes) * (part + 1) // parts):
        code, total = codes[j], np.float32(0)
        for i in range(len(code)):
            total += np.float32(code[i]) * vector[i]
        out[j] = size * steps[j] * total


@kernel
def _combine(codes: Bytes, factors: Singles, out: Singles, part: int, parts: int) -> None:
    last = len(codes) - 1
    for span in range(part, len(factors), parts):
        first, f = span * SPAN, factors[span]
        sums = out[first : first + SPAN]
        for a in range(0, len(codes), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            fa, fb, fc, fd = f[a], f[b] * (b > a), f[c] * (c > b), f[d] * (d > c)
            A, B, C, D = codes[a, first:], codes[b, first:], codes[c, first:], codes[d, first:]
            for j in range(len(sums)):
                sums[j] += (
                    fa * np.float32(A[j])
                    + fb * np.float32(B[j])
                    + fc * np.float32(C[j])
                    + fd * np.float32(D[j])
                )
