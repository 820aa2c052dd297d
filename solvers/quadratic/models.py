"""The two ways to follow a quadratic while its coefficients move one at a time.

Coefficient q is column `columns[q]` in task `tasks[q]`. A model answers `correlation(q)` (minus the gradient),
`overlap(q, r)` (the Hessian, or a bound on it for a step size) and `move(q, delta)`, which changes only `state`.
The state is linear in the moves. `become_image(d)` makes it that of a state of zeros moved by all of d, after which
`energy(d)` is dᵀ·Hessian·d.
"""

from typing import NamedTuple

import numpy as np

from ...problems.arrays import Floats, Ints, read_only, unsigned
from ...problems.designs import Columns, Design
from ...problems.designs.blocks import Block, DenseBlock, block_of
from ...problems.jit import kernel, kernel_type
from ...problems.memory import CACHE_LINE, scratch
from ..kernels.cholesky import dot

EMPTY = np.empty((0, 0))


@kernel_type
class Naive(NamedTuple):
    """Keeps the residual, so that each operation reads one column."""

    stored: Columns
    block: Block  # the same columns
    spread: Floats  # scratch: a row per task and a column per column, zero where there is no coefficient
    n: int
    columns: Ints
    tasks: Ints
    means: Floats  # subtracted implicitly: the residual is state[k, :n] + state[k, -1]·weights
    weights: Floats  # a row per task or one for all; a single column if they are all equal
    coupling: Floats  # q of `Hessian.by_row`; the last row of `state` then holds each row's q·η
    own_weights: Floats  # the diagonal of the Hessian in η
    state: Floats
    # Empty if there is one task. The compiler knows a tuple's length, and then drops the work of several.
    several: tuple[bool, ...]

    def place(self, q: int) -> tuple[int, int]:
        """Coefficient q's column and task."""
        at = unsigned(q)
        return unsigned(self.columns[at]), unsigned(self.tasks[at] if len(self.several) else 0)

    def correlation(self, q: int) -> float:
        j, k = self.place(q)
        total: float = self.stored.dot(j, self.state[k]) + self.means[j] * self.state[k, -1]
        if len(self.several) and len(self.coupling):
            total += self.stored.weighted_dot(j, self.weights[k], self.state[-1])
        return total

    def correlate_all(self, out: Floats) -> None:
        if len(out) < self.spread.size or (len(self.several) and len(self.coupling)):
            for q in range(len(out)):
                out[q] = self.correlation(q)
            return
        for k in range(len(self.spread)):
            self.block.correlate(self.state[k, : self.n], self.spread[k])
            products, offset = self.spread[k], self.state[k, -1]
            for j in range(len(products)):
                products[j] += self.means[j] * offset
        for q in range(len(out)):
            j, k = self.place(q)
            out[q] = self.spread[k, j]

    def move(self, q: int, delta: float) -> None:
        j, k = self.place(q)
        if self.weights.shape[1] == 1:
            self.stored.axpy(j, -delta * self.weights[0, 0], self.state[k])
        else:
            row = k if len(self.weights) > 1 else unsigned(0)
            self.stored.weighted_axpy(j, -delta, self.weights[row], self.state[k])
        self.state[k, -1] += delta * self.means[j]
        if len(self.several) and len(self.coupling):
            self.stored.weighted_axpy(j, delta, self.coupling[k], self.state[-1])

    def become_image(self, deltas: Floats) -> None:
        self.state[:] = 0.0
        for q in range(len(deltas)):
            j, k = self.place(q)
            self.spread[k, j] = deltas[q]
        for k in range(len(self.spread)):
            self.state[k, -1] = dot(self.spread[k], self.means, len(self.means))
            eta, weights = self.state[k, : self.n], self.weights[min(k, len(self.weights) - 1)]
            self.block.combine(self.spread[k], eta)
            for i in range(self.coupling.shape[1] if len(self.several) else 0):
                self.state[-1, i] += self.coupling[k, i] * eta[i]
            common = weights[0]
            for i in range(len(eta)):
                eta[i] *= -(weights[i] if len(weights) > 1 else common)

    def overlap(self, q: int, r: int) -> float:
        j, other, k = self.columns[q], self.columns[r], self.tasks[q]
        if k != self.tasks[r] and not (len(self.coupling) and j == other):
            return 0.0
        weights = self.own_weights[min(k, len(self.own_weights) - 1)]
        value: float = self.stored.cross(j, other, weights) - self.means[j] * self.means[other]
        # In a softmax, the other classes' entries of a row add up to its diagonal entry.
        return value if k == self.tasks[r] else value / (len(self.coupling) - 1)

    def energy(self, direction: Floats) -> float:
        total = 0.0
        for k in range(len(self.state) - (len(self.coupling) > 0)):
            change, weights = self.state[k], self.weights[min(k, len(self.weights) - 1)]
            if len(weights) == 1:
                inverse = 1 / weights[0]
                for i in range(len(change) - 1):
                    total += change[i] * change[i] * inverse
            else:
                for i in range(len(weights)):
                    total += change[i] * (change[i] / (weights[i] + 1e-300))
            for i in range(self.coupling.shape[1]):
                total += change[i] * self.state[-1, i]
            total -= change[-1] ** 2
        return total


@kernel_type
class Covariance(NamedTuple):
    """Keeps the correlations, so that each move reads one row of the Gram matrix."""

    gram: Floats
    rows: Ints  # where each coefficient's row of `gram` is
    columns: Ints
    tasks: Ints
    state: Floats
    block: DenseBlock = DenseBlock(EMPTY)  # `gram`, if its rows are in the order of the columns

    def correlation(self, q: int) -> float:
        correlation: float = self.state[unsigned(self.tasks[q]), unsigned(self.columns[q])]
        return correlation

    def correlate_all(self, out: Floats) -> None:
        for q in range(len(out)):
            out[q] = self.correlation(q)

    def move(self, q: int, delta: float) -> None:
        row, correlations = self.gram[self.rows[q]], self.state[self.tasks[q]]
        for j in range(len(correlations)):
            correlations[j] -= delta * row[j]

    def become_image(self, deltas: Floats) -> None:
        self.state[:] = 0.0
        for k in range(len(self.state)):
            change = self.state[k]
            self.block.combine(deltas[k :: len(self.state)], change)
            for j in range(len(change)):
                change[j] = -change[j]

    def overlap(self, q: int, r: int) -> float:
        return self.gram[self.rows[q], self.columns[r]] if self.tasks[q] == self.tasks[r] else 0.0

    def energy(self, direction: Floats) -> float:
        total = 0.0
        for q in range(len(direction)):
            total -= direction[q] * self.correlation(q)
        return total


Model = Naive | Covariance


def coordinates(members: Ints, tasks: int) -> tuple[Ints, Ints]:
    """The column and task of each flat index."""
    return (members, np.zeros(len(members), np.int64)) if tasks == 1 else np.divmod(members, tasks)


def compact(weights: Floats) -> Floats:
    """Row weights, or just one if they are all equal."""
    return weights[:1] if weights[0] == weights[-1] and (weights == weights[0]).all() else weights


def naive_model(
    design: Design, members: Ints, residual: Floats, weights: Floats, coupling: Floats | None = None
) -> Naive:
    tasks, n = residual.shape
    state = scratch(tasks + (coupling is not None), (n // CACHE_LINE + 1) * CACHE_LINE)  # each row is aligned
    state[:] = 0.0
    state[:tasks, :n] = residual
    means = np.zeros(design.shape[1]) if design.means is None else design.means
    own = weights if coupling is None else weights * (1 - coupling)
    coupling = EMPTY if coupling is None else coupling
    several = (True,) if len(state) > 1 else ()
    columns = design.columns, block_of(design), np.zeros((tasks, design.shape[1])), n
    return Naive(*columns, *coordinates(members, tasks), means, weights, coupling, own, state, several)


def covariance_model(gram: Floats, correlations: Floats) -> Covariance:
    """`correlations` is (columns, tasks)."""
    columns, tasks = coordinates(np.arange(correlations.size), correlations.shape[1])
    state = scratch(*correlations.T.shape)
    state[:] = correlations.T
    return Covariance(gram, columns, columns, tasks, state, DenseBlock(read_only(gram)))


def diagonal_of(model: Model) -> Floats:
    diagonal = np.empty(len(model.columns))
    _fill_diagonal(model, diagonal)
    return diagonal


@kernel
def _fill_diagonal(model: Model, out: Floats) -> None:
    for q in range(len(out)):
        out[q] = model.overlap(q, q)


@kernel
def move_from_zero(model: Model, deltas: Floats) -> None:
    model.become_image(deltas)


@kernel
def add_state(model: Model, multiple: float, other: Floats) -> None:
    for k in range(len(other)):
        state, change = model.state[k], other[k]
        for i in range(len(state)):
            state[i] += multiple * change[i]


@kernel
def read_correlations(model: Model, out: Floats) -> None:
    model.correlate_all(out)
