"""An exact primal active-set method for ½βᵀGβ − bᵀβ + λ·(elastic net), on an updated Cholesky factor.

With the signs of the active coefficients fixed the problem is linear. Step towards its solution as far as the
first sign change and drop that coefficient; once there, admit the worst KKT violators.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ....problems.arrays import Floats, Ints
from ....problems.jit import inlined, kernel
from ....problems.memory import scratch, square_scratch
from ....problems.penalties.elastic_net import NetUnits
from ....problems.simd import LANES
from .cholesky import backward, delete, dot, forward, forward_panel

BATCH = 32
DEPENDENT = 1e-12  # a column whose distance² from the active ones is this share of its norm² depends on them
_ZERO: Any = np.int64(0)  # a literal would make numba compile each callee a second time
_SIGNS, _SOLVED, _TARGET, _COSINES, _SINES, _EXCESS, NORMS, SPARE = range(8)  # two spare rows, for callers
PANEL_FROM = 4  # newcomers, from which solving for them together is faster


class Factor(NamedTuple):
    """The active set and the factor of its Gram matrix plus ridge, kept from one solve to the next."""

    L: Floats
    active: Ints  # the active coefficients in the order of L, then candidates
    vectors: Floats  # rows named above; signs, excess and norms are by coefficient, the others by place in L
    panel: Floats  # scratch for `forward_panel`
    slots: Ints  # where each row of the triangle is in L
    held: Floats  # how many rows of L are valid, and the ridge that they include


def new_factor(capacity: int, rank: int, smaller: Factor | None = None) -> Factor:
    """For up to `capacity` coefficients, of which at most `rank` are independent. It takes over from `smaller`."""
    rows = min(capacity, rank) + 1  # a newcomer is tried below the triangle
    active, vectors = np.empty(capacity + BATCH, np.int64), np.empty((SPARE + 2, capacity))
    if smaller is not None:
        size = int(smaller.held[0])
        active[:size] = smaller.active[:size]
        if rows <= len(smaller.L):
            return smaller._replace(active=active, vectors=vectors)
    larger = Factor(
        square_scratch(rows), active, vectors, scratch(rows, LANES), np.arange(rows), np.array([0.0, np.nan])
    )
    if smaller is not None:
        larger.L[:size, :size], larger.held[:] = smaller.L[smaller.slots[:size], :size], smaller.held
    return larger


def capacity(factor: Factor) -> int:
    return len(factor.active) - BATCH


@kernel
def renumber(factor: Factor, places: Ints) -> None:
    """Follow the coefficients to their new `places`; −1 marks one that is gone."""
    for i in range(int(factor.held[0])):
        factor.active[i] = places[factor.active[i]]
        if factor.active[i] < 0:
            factor.held[0], factor.held[1] = 0.0, np.nan


@kernel
def minimise(
    gram: Floats,
    origin: Floats,
    units: NetUnits,
    lam: float,
    factor: Factor,
    coef: Floats,
    correlations: Floats,
    foretold: bool,
) -> None:
    """`origin` is b. Leaves b − Gβ in `correlations`, which on entry may hold a forecast of that."""
    for j in range(len(coef)):
        factor.vectors[NORMS, j] = math.sqrt(max(gram[j, j], 0.0))
    settle(gram, origin, units, lam, lam * units.l2, factor, coef, correlations, foretold)


@kernel
def settle(
    gram: Floats,
    origin: Floats,
    units: NetUnits,
    lam: float,
    ridge: float,
    factor: Factor,
    coef: Floats,
    correlations: Floats,
    foretold: bool,
) -> None:
    """`minimise`, with `ridge` in place of λ·l2.

    A coefficient stays out if its entry in the factor's norms is zero.
    """
    size = _resume(gram, origin, units, lam, ridge, factor, coef)
    batch, stalls = BATCH, 0
    for attempt in range(50 + 10 * len(coef)):
        settled = size
        if attempt or foretold:
            count = _nominate(units, lam, factor, size, coef, correlations, min(batch, 4 + size // 2))
            if count == 0 and attempt:
                break
            size = _admit(gram, origin, units, lam, factor, size, count)
            if size == settled and attempt:
                size = _swap_in(gram, origin, units, lam, factor, size, coef)
                settled = size - 1
        size, moved = _step(units, lam, factor, size, settled, coef)
        _correlate(gram, origin, factor.active, size, coef, correlations)
        # In exact arithmetic a newcomer always stays. If none did, try the worst alone, then give up.
        batch, stalls = (BATCH, 0) if moved or attempt == 0 else (1, stalls + 1)
        if stalls > 1:
            break
    factor.held[0] = size


@kernel
def _resume(
    gram: Floats, origin: Floats, units: NetUnits, lam: float, ridge: float, factor: Factor, coef: Floats
) -> int:
    """Make the factor that of the support of `coef`, reusing it if it already is."""
    size, support, signs = int(factor.held[0]), 0, factor.vectors[_SIGNS]
    for j in range(len(coef)):
        signs[j] = 0.0 if coef[j] == 0 else math.copysign(1.0, coef[j])
        support += coef[j] != 0
    valid, factor.held[1] = factor.held[1] == ridge and support == size, ridge
    for i in range(size if valid else 0):
        j = factor.active[i]
        valid &= coef[j] != 0
        factor.vectors[_SOLVED, i] = origin[j] - lam * units.l1 * units.weights[j] * signs[j]
    if valid:
        forward(factor.L, factor.slots, _ZERO, size, factor.vectors[_SOLVED])
        return size
    count = 0
    for j in range(len(coef)):
        factor.active[count] = j
        count += coef[j] != 0
    size = _admit(gram, origin, units, lam, factor, _ZERO, count)
    for j in range(len(coef)):
        coef[j] *= signs[j] != 0
    return size


@inlined
def excess_of(units: NetUnits, j: int, correlation: float, lam: float) -> float:
    """By how much a zero coefficient violates its KKT condition, beyond rounding."""
    return units.pull(j, correlation) - lam * units.l1 * units.weights[j] * (1 + 1e-13)  # type: ignore[no-any-return]


@kernel
def _nominate(
    units: NetUnits,
    lam: float,
    factor: Factor,
    size: int,
    coef: Floats,
    correlations: Floats,
    most: int,
) -> int:
    """List the worst violators after the active set, worst first, and give them signs."""
    signs, excesses, listed = factor.vectors[_SIGNS], factor.vectors[_EXCESS], factor.active[size:]
    norms, reach, count = factor.vectors[NORMS], 0.0, 0
    violators = 0
    for j in range(len(coef)):  # this loop vectorises, and there is often nothing for the next to do
        excesses[j] = excess_of(units, j, correlations[j], lam) * ((signs[j] == 0) & (norms[j] > 0))
        reach, violators = reach + math.fabs(coef[j]) * norms[j], violators + (excesses[j] > 0)
    for j in range(len(coef) if violators else 0):
        if not excesses[j] > 0:
            continue
        excess = excesses[j] / norms[j]
        if excess > 2e-15 * reach and (count < most or excess > excesses[listed[count - 1]]):  # else rounding
            excesses[j], place = excess, min(count, most - 1)
            count = place + 1
            while place and excesses[listed[place - 1]] < excess:
                listed[place] = listed[place - 1]
                place -= 1
            listed[place] = j
    for i in range(count):
        signs[listed[i]] = math.copysign(1.0, correlations[listed[i]])
    if count:
        factor.active[-1], excesses[listed[0]] = listed[0], signs[listed[0]]  # for `_swap_in`
    return count


@kernel
def _admit(
    gram: Floats, origin: Floats, units: NetUnits, lam: float, factor: Factor, size: int, count: int
) -> int:
    """Append the `count` listed candidates to the factor, but for those that depend on it."""
    L, slots, active, panel = factor.L, factor.slots, factor.active, factor.panel
    signs, solved, end = factor.vectors[_SIGNS], factor.vectors[_SOLVED], size + count
    for first in range(size, end, LANES):
        width = min(LANES, end - first)
        known = size if width >= PANEL_FROM else 0  # the entries of each new row that are solved together
        for q in range(LANES if known else 0):
            source = gram[active[first + min(q, width - 1)]]
            for i in range(known):
                panel[i, q] = source[np.uint64(active[i])]
        forward_panel(L, slots[:known], panel)
        for q in range(width):
            j, row = active[first + q], L[slots[size]]
            source = gram[j]
            for i in range(known):
                row[i] = panel[i, q]
            for i in range(np.uint64(known), np.uint64(size)):
                row[i] = source[np.uint64(active[i])]
            forward(L, slots, known, size, row)
            diagonal = gram[j, j] + factor.held[1] * units.weights[j]
            distance = diagonal - dot(row, row, size)
            if size == len(L) - 1 or not distance > DEPENDENT * diagonal:
                signs[j] = 0.0
                continue
            row[size], active[size] = math.sqrt(distance), j
            pull = origin[j] - lam * units.l1 * units.weights[j] * signs[j]
            solved[size] = (pull - dot(row, solved, size)) / row[size]
            size += 1
    return size


@kernel
def _signed(units: NetUnits, lam: float, j: int) -> bool:
    """Whether coefficient j must stop at zero."""
    return bool((lam * units.l1 * units.weights[j] > 0) | units.positive[j])


@kernel
def _drop(factor: Factor, size: int, place: int, coef: Floats) -> int:
    vectors, j = factor.vectors, factor.active[place]
    coef[j] = vectors[_SIGNS, j] = 0.0
    delete(factor.L, factor.slots, size, place, vectors[_SOLVED], vectors[_COSINES], vectors[_SINES])
    for i in range(place, size - 1):
        factor.active[i] = factor.active[i + 1]
    return size - 1


@kernel
def _advance(
    units: NetUnits, lam: float, factor: Factor, size: int, coef: Floats, limit: float
) -> tuple[int, float]:
    """Move along the target row, up to `limit` or the first sign change. Returns its place, or −1, and the length."""
    direction, signs, blocker = factor.vectors[_TARGET], factor.vectors[_SIGNS], -1
    for i in range(size):
        j = factor.active[i]
        if signs[j] * (coef[j] + limit * direction[i]) < 0 and _signed(units, lam, j):
            blocker, limit = i, max(-coef[j] / direction[i], 0.0)
    for i in range(size if math.isfinite(limit) else 0):
        coef[factor.active[i]] += limit * direction[i]
    return blocker, limit


@kernel
def _step(
    units: NetUnits, lam: float, factor: Factor, size: int, settled: int, coef: Floats
) -> tuple[int, bool]:
    """Reach the minimum over the active set. Also says whether a newcomer, from `settled` on, left zero."""
    target, signs, moved = factor.vectors[_TARGET], factor.vectors[_SIGNS], False
    while True:
        for i in range(size):
            target[i] = factor.vectors[_SOLVED, i]
        backward(factor.L, factor.slots, size, target)
        before = size
        for i in range(size - 1, settled - 1, -1):
            j = factor.active[i]
            if coef[j] == 0 and signs[j] * target[i] <= 0 and _signed(units, lam, j):
                size = _drop(factor, size, i, coef)
        if size < before:
            continue
        moved |= size > settled
        for i in range(size):
            target[i] -= coef[factor.active[i]]
        blocker = _advance(units, lam, factor, size, coef, 1.0)[0]
        if blocker < 0:
            return size, moved
        size = settled = _drop(factor, size, blocker, coef)


@kernel
def _swap_in(
    gram: Floats, origin: Floats, units: NetUnits, lam: float, factor: Factor, size: int, coef: Floats
) -> int:
    """The worst violator is a combination of active columns: trade them for it, until one reaches zero."""
    j, direction = factor.active[-1], factor.vectors[_TARGET]
    sign = factor.vectors[_EXCESS, j]
    for i in range(size):
        direction[i] = -sign * gram[j, factor.active[i]]
    forward(factor.L, factor.slots, _ZERO, size, direction)
    backward(factor.L, factor.slots, size, direction)
    for i in range(size):  # rounding must not pass for a part of the combination
        other = factor.active[i]
        direction[i] *= direction[i] ** 2 * gram[other, other] > 1e-16 * gram[j, j]
    blocker, length = _advance(units, lam, factor, size, coef, np.inf)
    if blocker < 0:
        return size
    size = _drop(factor, size, blocker, coef)
    factor.active[size], factor.vectors[_SIGNS, j] = j, sign
    grown = _admit(gram, origin, units, lam, factor, size, _ZERO + 1)
    coef[j] = sign * length * (grown - size)
    return grown


@kernel
def _correlate(gram: Floats, origin: Floats, active: Ints, size: int, coef: Floats, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = origin[j]
    for i in range(0, size, 4):
        a, b, c, d = (
            active[i],
            active[min(i + 1, size - 1)],
            active[min(i + 2, size - 1)],
            active[min(i + 3, size - 1)],
        )
        ba, bb, bc, bd = coef[a], coef[b] * (b != a), coef[c] * (c != b), coef[d] * (d != c)
        A, B, C, D = gram[a], gram[b], gram[c], gram[d]
        for j in range(len(out)):
            out[j] -= ba * A[j] + bb * B[j] + bc * C[j] + bd * D[j]
