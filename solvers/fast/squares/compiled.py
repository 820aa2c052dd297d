"""A part and a lookout as kernel types, for the lasso or elastic net on a dense X, so that whole rounds compile.

They call the kernels that `LeastSquares` and `Lookout` call, on buffers whose size is fixed at the start.
"""

from typing import Any, NamedTuple

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats, Ints, Mask
from ....problems.designs import DenseDesign
from ....problems.designs.blocks import DenseBlock
from ....problems.designs.dense import gather, move_up
from ....problems.designs.products import UNSHIFTED, UNWEIGHTED, add_products, mirror
from ....problems.designs.sketch import Sketch, no_sketch
from ....problems.jit import by_order, kernel, kernel_type
from ....problems.memory import scratch, square_scratch
from ....problems.penalties.elastic_net import NetTerm, NetUnits
from ...inner.exact import active_set
from ...inner.exact.homotopy import solve_along
from ...inner.gap import relate
from ...inner.gram import compress
from ..plan import MAX_GRAM_COLUMNS
from ..restricted import Solutions
from .least_squares import row_weights

STEP_RATIO = 0.5
ROOM, SPARE_ROOM = 2, 200  # columns for each row of X, and in all; an elastic net has one more for each
BAND = 32  # columns that serve every residual while they are in the cache
_ORIGIN, _CURVATURES, _WEIGHTS, _COEF, _CORRELATIONS = range(5)
_COLUMNS, _KEPT, _PLACES = range(3)
_POSITIVE, _SUPPORT = range(2)
_STATE = np.dtype([("size", np.int64), ("solved", np.int64), ("work", np.float64)])


class Whole(NamedTuple):
    """The problem on all the columns."""

    X: Floats
    means: Floats
    curvatures: Floats
    origin: Floats
    weights: Floats  # just one, if they are equal
    intercept: Floats  # at β = 0, as are the next two
    residual: Floats
    value: float
    scale: float
    provable: bool
    units: NetUnits
    counting: Ints  # 0, 1, 2, …


@kernel_type
class CompiledPart(NamedTuple):
    whole: Whole
    store: Floats  # a row for each column, centred
    gram: Floats
    factor: active_set.Factor
    vectors: Floats  # this and the next two have rows named above, by place in the working set
    indices: Ints
    flags: Mask
    coefs: Floats  # this and the next two are of the last attempt
    gaps: Floats
    residuals: Floats
    state: Any

    def census(self) -> tuple[Ints, Mask]:
        support = self.flags[_SUPPORT, : self.state["size"]]
        for q in range(len(support)):
            support[q] = self.vectors[_COEF, q] != 0
        return self.indices[_COLUMNS, : len(support)], support

    def has_room(self, count: int) -> bool:
        return self.state["size"] + count <= len(self.store)  # type: ignore[no-any-return]

    def step_ratio(self) -> float:
        return STEP_RATIO

    def solve_cost(self) -> float:
        return 4 * self.state["size"] * self.factor.held[0]  # type: ignore[no-any-return]

    def keep(self, kept: Mask) -> None:
        old, size = self.indices[_KEPT], 0
        for q in range(len(kept)):
            old[size], self.indices[_COLUMNS, size] = q, self.indices[_COLUMNS, q]
            self.flags[_POSITIVE, size] = self.flags[_POSITIVE, q]
            for row in range(_COEF + 1):
                self.vectors[row, size] = self.vectors[row, q]
            size += kept[q]
        places = self.indices[_PLACES, : len(kept)]
        move_up(self.store, old[:size])
        self.state["size"] = compress(self.gram, old[:size], places)
        active_set.renumber(self.factor, places)

    def grow(self, blocks: Ints) -> None:
        whole, store, vectors, first = self.whole, self.store, self.vectors, self.state["size"]
        size = self.state["size"] = first + len(blocks)
        for q, j in enumerate(blocks, first):
            self.indices[_COLUMNS, q], self.flags[_POSITIVE, q] = j, whole.units.positive[j]
            vectors[_ORIGIN, q], vectors[_CURVATURES, q] = whole.origin[j], whole.curvatures[j]
            vectors[_WEIGHTS, q], vectors[_COEF, q] = whole.units.weights[j], 0.0
        gather(whole.X, blocks, whole.means, store[first:size])
        for q in range(size):
            self.gram[q, first:size] = 0.0
        places, n = whole.counting[:size], len(whole.X)
        add_products(
            store, places[first:], UNSHIFTED, whole.weights, store, places, True, self.gram, 0, n, 0, size
        )
        mirror(self.gram, first, size)

    def attempt(self, lams: Floats, tol: float, aim: float) -> tuple[float, Floats]:
        """A step towards `aim` has its ridge, so that one factor serves them all."""
        whole, vectors, count, size = self.whole, self.vectors, len(lams), self.state["size"]
        l2 = whole.units.l2 * (aim / lams[0])
        units = NetUnits(vectors[_WEIGHTS, :size], self.flags[_POSITIVE, :size], whole.units.l1, l2)
        coef, coefs, gaps = (
            vectors[_COEF, :size],
            self.coefs[: count * size].reshape(count, size),
            self.gaps[:count],
        )
        solve_along(
            self.gram, self.flags[0, :0], vectors[_CURVATURES, :size], vectors[_ORIGIN, :size], whole.value, units,
            tol * whole.scale * whole.provable, self.factor, coef, vectors[_CORRELATIONS, :size], lams, coefs, gaps,
        )  # fmt: skip
        scale = whole.scale if whole.provable else np.nan
        relate(
            gaps,
            scale,
            tol,
            coef.reshape(size, 1),
            self.indices[_COLUMNS, :size],
            whole.curvatures,
            whole.means,
        )
        self.state["solved"] = count
        self.state["work"] += count * self.solve_cost()
        _find_residuals(whole, self.store[:size], coefs, self.residuals[:count])
        return gaps[0], self.residuals[:count]

    @property
    def columns(self) -> Ints:
        return self.indices[_COLUMNS, : self.state["size"]].copy()

    @property
    def coef(self) -> Floats:
        return self.vectors[_COEF, : self.state["size"], None]

    @property
    def intercept(self) -> Floats:
        return self.whole.intercept

    @property
    def work(self) -> float:
        return self.state["work"]  # type: ignore[no-any-return]

    @property
    def attempted(self) -> Solutions:
        count, size = self.state["solved"], self.state["size"]
        coefs = self.coefs[: count * size].reshape(count, size, 1).copy()
        return Solutions(coefs, self.intercept[None].repeat(count, 0), self.gaps[:count].copy())


@kernel
def grow_compiled(part: CompiledPart, blocks: Ints) -> None:
    part.grow(blocks)


@kernel
def _find_residuals(whole: Whole, store: Floats, coefs: Floats, out: Floats) -> None:
    out[:] = 0.0
    for first in range(0, len(store), BAND):
        for row in range(len(coefs)):
            DenseBlock(store[first : first + BAND]).combine(coefs[row, first : first + BAND], out[row, 0])
    for row in range(len(out)):
        residual, varying = out[row, 0], len(whole.weights) > 1
        for i in range(len(residual)):
            residual[i] = (
                whole.residual[i] - (whole.weights[i] if varying else whole.weights[0]) * residual[i]
            )


@kernel_type
class CompiledLookout(NamedTuple):
    whole: Whole
    take_cost: float
    sketch: Any  # empty if there is none
    correlations: Floats  # scratch

    def scan(self, residual: Floats, out: Floats) -> None:
        whole, total = self.whole, 0.0
        if len(self.sketch.errors):
            self.sketch.estimate(residual[0], self.correlations, 0, 1)
        else:
            _correlate(whole.X, residual[0], self.correlations)
            total = residual[0].sum()
        for j in range(len(out)):
            self.correlations[j] -= whole.means[j] * total
        for j in range(len(out)):
            out[j] = whole.units.entry(j, self.correlations, 0.0)

    def exact_scores(self, blocks: Ints, residuals: Floats, scores: Floats) -> None:
        whole, count, (n, p) = self.whole, len(residuals), self.whole.X.shape
        flat = residuals.reshape(count, n)
        if count == 1 and self.take_cost * len(blocks) > p:
            _correlate(whole.X, flat[0], self.correlations)
            for q, j in enumerate(blocks):
                scores[q, 0] = self.correlations[j]
        else:
            scores[:], lefts = 0.0, whole.counting[:count]
            add_products(
                flat, lefts, UNSHIFTED, UNWEIGHTED, whole.X.T, blocks, False, scores, 0, n, 0, len(blocks)
            )
        for i in range(count):
            total = flat[i].sum()
            for q, j in enumerate(blocks):
                self.correlations[j] = scores[q, i] - whole.means[j] * total
                scores[q, i] = whole.units.entry(j, self.correlations, 0.0)


@kernel
def _correlate_by_column(X: Floats, residual: Floats, out: Floats) -> None:
    DenseBlock(X.T).correlate(residual, out)


@kernel
def _correlate_by_row(X: Floats, residual: Floats, out: Floats) -> None:
    out[:] = 0.0
    DenseBlock(X).combine(residual, out)


_correlate = by_order(_correlate_by_column, _correlate_by_row)


def compiled_for(problem: Problem, sketch: Sketch | None, batch: int) -> tuple[CompiledPart, CompiledLookout]:
    """With room for `batch` λ at a time."""
    (design, _, curvatures, origin), term = problem.centred, problem.term
    assert isinstance(design, DenseDesign) and isinstance(term, NetTerm)
    n, p = design.shape
    capacity = min((ROOM + term.smooth_dual) * n + SPARE_ROOM, p, MAX_GRAM_COLUMNS)
    whole = Whole(
        design.X,
        np.zeros(p) if design.means is None else design.means,
        curvatures,
        origin[:, 0],
        row_weights(problem),
        problem.null.intercept,
        problem.null.residual[0],
        problem.null.value,
        problem.scale,
        term.rescaling_suffices(),
        term.units,
        np.arange(max(capacity, batch)),
    )
    part = CompiledPart(
        whole,
        scratch(capacity, n),
        square_scratch(capacity),
        active_set.new_factor(capacity, capacity if term.smooth_dual else n),
        np.empty((5, capacity)),
        np.empty((3, capacity), np.int64),
        np.empty((2, capacity), bool),
        np.empty(batch * capacity),
        np.empty(batch),
        np.empty((batch, 1, n)),
        np.zeros(1, _STATE)[0],
    )
    return part, CompiledLookout(whole, design.take_cost, sketch or no_sketch(design), np.empty(p))
