"""A dense X rounded to one byte an entry, so that a pass reads an eighth as much. Its error is bounded.

Each centred column is coded as multiples of a step of its own. A residual is rounded too, so products are exact.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...problems.arrays import TINY, Array, Floats
from ...problems.designs import DenseDesign
from ...problems.designs.threads import share
from ...problems.jit import inlined, kernel
from ...problems.memory import scratch
from ...problems.simd import LANES
from .pairs import add_pairs, add_sums, no_sums, total_of

LEVELS, RESIDUAL_LEVELS = 127, 8191
STRETCH = 2048  # products of two such levels that an int32 can hold
USUAL_RANGE = 4.5  # standard deviations; a column that goes further is coded again
SPAN = 16384  # columns of a C-ordered X at a time, whose sums stay in the cache while the rows stream past
WIDTH = 2 * LANES  # codes that meet in one instruction
# Added to a float32, this leaves the nearest integer in the low bits. numba's `rint` would not vectorise.
ROUNDER = np.float32(1.5 * 2**23)
LARGEST = int(np.float32(LEVELS + 0.49).view(np.int32))

type Bytes = NDArray[np.int8]
type Shorts = NDArray[np.int16]
type Sizes = NDArray[np.int32]  # the bits of float32s that are not negative, which are ordered as they are


class QuantisedCopy:
    """Codes lie as X does. By row, those of row i alternate with those of the row half of X further on."""

    def __init__(self, design: DenseDesign, curvatures: Floats) -> None:
        X, (n, p), self.by_column = design.X, design.shape, design.X.flags.f_contiguous
        kind = np.float64 if X.itemsize == 8 else np.float32  # X's own arithmetic is the fastest
        means, norms = np.zeros(p) if design.means is None else design.means, np.sqrt(curvatures)
        # By row, coding again means a whole span, so the range is one that no normal entry of it is likely to pass.
        reach = USUAL_RANGE if self.by_column else math.sqrt(2 * math.log(4 * n * min(p, SPAN)))
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            centres, inverses = means.astype(kind), (LEVELS / reach / (norms + (norms == 0))).astype(kind)
            largest = np.empty(p, np.int32)
            if self.by_column:
                self.codes = _codes(p, _padded(n))
                share(X.size, _round_columns, X.T, centres, inverses, self.codes, largest)
            else:
                self.codes = _codes((n + 1) // 2, _padded(2 * p))
                share(X.size, _round_rows, X, centres, inverses, self.codes.view(np.int16), largest)
            # A column that is constant, or passes the range of float32, is read as zeros.
            fits = (largest <= LARGEST) & (inverses > 0) & (norms > 0)
            self.steps: Floats = np.where(fits, 1 / inverses.astype(float), 0.0)
        # A bound on each column's error, in the weighted norm: half a step, and what float32 may lose.
        self.errors: Floats = np.where(
            fits, 0.5001 * self.steps + np.abs(means - centres.astype(float)), norms
        )

    def rmatvec(self, residual: Floats) -> tuple[Floats, Floats]:
        """A nearby residual, and `Design.rmatvec` of that one, with each column off by at most its error."""
        (tasks, n), out = residual.shape, np.empty((len(residual), len(self.steps)))
        units = np.abs(residual).max(axis=1, keepdims=True) / RESIDUAL_LEVELS + TINY
        levels, shorts = np.rint(residual / units), np.zeros((tasks, _padded(n + 8)), np.int16)
        if self.by_column:
            shorts[:, :n] = levels
        else:
            half = len(self.codes)
            shorts[:, : 2 * half : 2], shorts[:, 1 : 2 * (n - half) : 2] = levels[:, :half], levels[:, half:]
        for vector, unit, row in zip(shorts, units.flat, out, strict=True):
            if self.by_column:
                share(self.codes.size / 2, _by_column, self.codes, vector, self.steps, unit, row)
            else:
                pairs = vector.view(np.int32).repeat(LANES).view(np.int16)
                sums = np.empty(self.codes.shape[1] // 2, np.int32)
                share(self.codes.size / 2, _by_row, self.codes, pairs, sums, self.steps, unit, row)
        return levels * units, out.T


def _padded(length: int) -> int:
    return math.ceil(length / WIDTH) * WIDTH


def _codes(count: int, length: int) -> Bytes:
    return scratch(count, length // 8).view(np.int8)


@kernel
def _by_column(
    codes: Bytes, shorts: Shorts, steps: Floats, unit: float, out: Floats, part: int, parts: int
) -> None:
    low, last, length = len(out) * part // parts, len(out) * (part + 1) // parts - 1, codes.shape[1]
    quarter = (last - low) // 4 + 1  # four long streams, which the processor fetches ahead
    for first in range(low, low + quarter):
        second, third = min(first + quarter, last), min(first + 2 * quarter, last)
        fourth = min(first + 3 * quarter, last)
        A, B, C, D = codes[first], codes[second], codes[third], codes[fourth]
        ta = tb = tc = td = 0
        for top in range(0, length, STRETCH):
            a = b = c = d = no_sums()
            for i in range(top, min(top + STRETCH, length), WIDTH):
                a, b = add_pairs(a, A, i, shorts, i), add_pairs(b, B, i, shorts, i)
                c, d = add_pairs(c, C, i, shorts, i), add_pairs(d, D, i, shorts, i)
            ta, tb, tc, td = ta + total_of(a), tb + total_of(b), tc + total_of(c), td + total_of(d)
        out[first], out[second] = unit * steps[first] * ta, unit * steps[second] * tb
        out[third], out[fourth] = unit * steps[third] * tc, unit * steps[fourth] * td


@kernel
def _by_row(
    codes: Bytes,
    pairs: Shorts,
    sums: NDArray[np.int32],
    steps: Floats,
    unit: float,
    out: Floats,
    part: int,
    parts: int,
) -> None:
    """`pairs` has each two entries of the residual `LANES` times over, and then zeros."""
    vectors, last = len(sums) // LANES, len(codes) - 1
    low, high = vectors * part // parts * LANES, vectors * (part + 1) // parts * LANES
    own_sums, own_steps, own_out = sums[low:high], steps[low:high], out[low:high]
    own_out[:] = 0.0
    for top in range(0, len(codes), STRETCH // 2):
        own_sums[:] = 0
        for i in range(top, min(top + STRETCH // 2, len(codes)), 4):
            A, B, C, D = codes[i], codes[min(i + 1, last)], codes[min(i + 2, last)], codes[min(i + 3, last)]
            four = pairs[i * WIDTH :]
            for j in range(low, high, LANES):
                some = add_pairs(add_pairs(no_sums(), A, 2 * j, four, 0), B, 2 * j, four, WIDTH)
                add_sums(
                    sums, j, add_pairs(add_pairs(some, C, 2 * j, four, 2 * WIDTH), D, 2 * j, four, 3 * WIDTH)
                )
        for j in range(len(own_out)):
            own_out[j] += unit * own_steps[j] * own_sums[j]


@inlined
def _code(level: float) -> tuple[np.int32, np.int32]:
    """The nearest code, in the low byte, and the level's size."""
    single = np.float32(level)
    return np.float32(single + ROUNDER).view(np.int32), np.float32(abs(single)).view(np.int32)


@inlined
def _widen(inverses: Array, largest: Sizes) -> bool:
    """Lengthen the steps of the columns that passed their range. Says whether there were any."""
    passed = False
    for j in range(len(largest)):
        if largest[j] > LARGEST:
            inverses[j], passed = inverses[j] * LEVELS / np.int32(largest[j]).view(np.float32), True
    return passed


@kernel
def _round_columns(
    columns: Array, centres: Array, inverses: Array, codes: Bytes, largest: Sizes, part: int, parts: int
) -> None:
    """The `inverses` of the steps come in as guesses. Two columns at a time, since memory serves two streams faster."""
    first, last = len(columns) * part // parts, len(columns) * (part + 1) // parts - 1
    half = (last - first) // 2 + 1
    for j in range(first, first + half):
        k = min(j + half, last)
        A, B, codes_a, codes_b, from_a, from_b = (
            columns[j],
            columns[k],
            codes[j],
            codes[k],
            centres[j],
            centres[k],
        )
        for attempt in range(2):
            per_a, per_b, most_a, most_b = inverses[j], inverses[k], np.int32(0), np.int32(0)
            for i in range(len(A)):
                codes_a[i], size_a = _code((A[i] - from_a) * per_a)
                codes_b[i], size_b = _code((B[i] - from_b) * per_b)
                most_a, most_b = max(most_a, size_a), max(most_b, size_b)
            largest[j], largest[k], both = most_a, most_b, slice(j, k + 1, max(k - j, 1))
            if attempt or not _widen(inverses[both], largest[both]):
                break


@kernel
def _round_rows(
    X: Array, centres: Array, inverses: Array, codes: Shorts, largest: Sizes, part: int, parts: int
) -> None:
    """Likewise, two rows at a time."""
    end, last = len(centres) * (part + 1) // parts, len(X) - 1
    for first in range(len(centres) * part // parts, end, SPAN):
        span = slice(first, min(first + SPAN, end))
        shifts, factors, most = centres[span], inverses[span], largest[span]
        for attempt in range(2):
            most[:] = 0
            for i in range(len(codes)):
                A, B, target = X[i][span], X[min(i + len(codes), last)][span], codes[i][span]
                for j in range(len(shifts)):
                    a, size_a = _code((A[j] - shifts[j]) * factors[j])
                    b, size_b = _code((B[j] - shifts[j]) * factors[j])
                    target[j], most[j] = (a & 255) | (b << 8), max(most[j], max(size_a, size_b))
            if attempt or not _widen(factors, most):
                break
