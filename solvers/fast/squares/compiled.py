"""The working set of a lasso or elastic net on a dense X as a kernel type, so that whole rounds compile.

It calls the kernels that `LeastSquares` calls, on buffers whose size is fixed at the start.
"""

from typing import Any, NamedTuple

import numpy as np

from ....problems.arrays import Floats, Ints, Mask
from ....problems.designs.blocks import DenseBlock
from ....problems.designs.dense import gather, move_up
from ....problems.designs.products import UNSHIFTED, add_products, mirror
from ....problems.jit import kernel, kernel_type
from ....problems.memory import scratch, square_scratch
from ....problems.penalties.elastic_net import NetUnits
from ...inner.exact import active_set
from ...inner.exact.homotopy import solve_along
from ...inner.gap import relate
from ...inner.gram import compress
from ..plan import MAX_GRAM_COLUMNS, MAX_PATH_GRAM_COLUMNS
from ..restricted import Solutions
from ..rounds import play
from .whole import COUNTING, Whole

FIRST_RATIO, LAST_RATIO = 0.5, 0.7  # of λ to the last one, as the support goes from nothing to the rank
ROOM, SPARE_ROOM = 2, 200  # columns for each row of X, and in all
RIDGE_ROOM = 512  # with more, descent is likely to win at a single λ of an elastic net
BAND = 32  # columns that serve every residual while they are in the cache
_ORIGIN, _CURVATURES, _WEIGHTS, _COEF, _CORRELATIONS = range(5)
_COLUMNS, _KEPT, _PLACES = range(3)
_POSITIVE, _SUPPORT = range(2)
_STATE = np.dtype([("size", np.int64), ("solved", np.int64), ("work", np.float64)])


@kernel_type
class CompiledPart(NamedTuple):
    lookout: Whole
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
        return FIRST_RATIO + (LAST_RATIO - FIRST_RATIO) * min(self.factor.held[0] / len(self.lookout.X), 1.0)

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
        whole, store, vectors, first = self.lookout, self.store, self.vectors, self.state["size"]
        size = self.state["size"] = first + len(blocks)
        for q, j in enumerate(blocks, first):
            self.indices[_COLUMNS, q], self.flags[_POSITIVE, q] = j, whole.units.positive[j]
            vectors[_ORIGIN, q], vectors[_CURVATURES, q] = whole.origin[j, 0], whole.curvatures[j]
            vectors[_WEIGHTS, q], vectors[_COEF, q] = whole.units.weights[j], 0.0
        gather(whole.X, blocks, whole.means, store[first:size])
        for q in range(size):
            self.gram[q, first:size] = 0.0
        places, n = COUNTING[:size], len(whole.X)
        add_products(
            store, places[first:], UNSHIFTED, whole.weights, store, places, True, self.gram, 0, n, 0, size
        )
        mirror(self.gram, first, size)

    def attempt(self, lams: Floats, tol: float, aim: float) -> tuple[float, Floats]:
        """A step towards `aim` has its ridge, so that one factor serves them all."""
        whole, vectors, count, size = self.lookout, self.vectors, len(lams), self.state["size"]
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
        return self.lookout.intercept

    @property
    def work(self) -> float:
        return self.state["work"]  # type: ignore[no-any-return]

    @property
    def attempted(self) -> Solutions:
        count, size = self.state["solved"], self.state["size"]
        coefs = self.coefs[: count * size].copy().reshape(count, size, 1)
        return Solutions(coefs, self.lookout.intercept[None], self.gaps[:count].copy())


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
                whole.residual[0, i] - (whole.weights[i] if varying else whole.weights[0]) * residual[i]
            )


play_compiled = kernel(play)


def compiled_part(whole: Whole, batch: int) -> CompiledPart:
    """With room for `batch` λ at a time."""
    (n, p), ridge = whole.X.shape, whole.units.l2 > 0
    most = MAX_PATH_GRAM_COLUMNS if batch > 1 else RIDGE_ROOM if ridge else MAX_GRAM_COLUMNS
    capacity = min(ROOM * n + SPARE_ROOM, p, most)
    return CompiledPart(
        whole,
        scratch(capacity, n),
        square_scratch(capacity),
        active_set.new_factor(capacity, capacity if ridge else n),
        np.empty((5, capacity)),
        np.empty((3, capacity), np.int64),
        np.empty((2, capacity), bool),
        np.empty(batch * capacity),
        np.empty(batch),
        np.empty((batch, 1, n)),
        np.zeros(1, _STATE)[0],
    )
