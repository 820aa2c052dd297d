"""The quadratic model of a lasso or elastic net as a Hessian in β, minimised by the active-set method.

A Hessian and its factor cost many steps, so they are kept while they make good ones. A coefficient that joins
later gets its row from the same old curvature, and one scale follows the drift of the whole.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ....problems.arrays import Floats, Ints, Mask
from ....problems.jit import kernel_type
from ....problems.losses.hessian import GramScratch, extend_gram, gram_scratch
from ....problems.memory import square_scratch
from ....problems.penalties.elastic_net import NetUnits
from ...inner.exact import active_set
from ...inner.irls import IDLE, MOVING, Irls
from .newton_path import DECLINED, KEPT, RENEWED
from .prices import Prices

SCALE_CHANGE = 2.0  # the most that one step may alter the scale by
_MEMBERS, _COLUMNS, _TASKS = range(3)
_WEIGHTS, _TARGET, _ORIGIN, _SLOPES, _STEP = range(5)
_STATE = np.dtype([("size", np.int64), *[(name, np.float64) for name in ("scale", "ridge", "slope", "bent")]])


@kernel_type
class GramModel(NamedTuple):
    curvature: Any
    scratch: GramScratch
    gram: Floats  # with the ridge on its diagonal
    factor: active_set.Factor
    indices: Ints  # rows named above, by place in `gram`
    vectors: Floats  # likewise
    positive: Mask
    state: Any

    def prepare(self, irls: Irls, lam: float, regret: float, prices: Prices) -> int:
        status, state, known = irls.status, self.state, self.state["size"]
        members, columns, tasks = self.indices[_MEMBERS], self.indices[_COLUMNS], self.indices[_TASKS]
        wanted = moving = 0
        for q in range(len(status)):
            wanted, moving = wanted + (status[q] != IDLE), moving + (status[q] == MOVING)
        missing, escaped = wanted, moving
        for place in range(known):
            missing -= status[members[place]] != IDLE
            escaped -= status[members[place]] == MOVING
        grown = known + missing if escaped else known
        support, held = min(moving, irls.eta.size), self.factor.held[0]
        extending = prices.rows(known, grown) + max(prices.factor(support) - prices.factor(held), 0.0)
        keeping = extending + regret * prices.exact_step(known, support)
        renewing = prices.hessian(wanted, support)
        renew = known == 0 or grown > len(members) or renewing < keeping
        if wanted > len(members) or (renewing if renew else extending) > prices.budget:
            return DECLINED
        if renew:
            irls.formulas.curve(irls.eta, irls.residual, self.curvature)
            known, state["scale"], state["ridge"] = 0, 1.0, lam * irls.units.l2
            self.factor.held[0], self.factor.held[1] = 0.0, np.nan
        elif not escaped:
            return KEPT

        for place in range(known):
            status[members[place]] = IDLE
        size = known
        for q in range(len(status)):
            if status[q] != IDLE:
                members[size], tasks[size] = q, q % len(irls.eta)
                columns[size] = (q - irls.intercepts) // len(irls.eta)
                self.vectors[_WEIGHTS, size], self.positive[size] = (
                    irls.units.weights[q],
                    irls.units.positive[q],
                )
                self.vectors[_TARGET, size] = 0.0 if known else irls.coef[q]
                size += 1
        extend_gram(self.curvature, irls.block, columns[:size], tasks, known, self.scratch, self.gram)
        for place in range(known, size):
            self.gram[place, place] += state["ridge"] * self.vectors[_WEIGHTS, place]
            self.factor.vectors[active_set.NORMS, place] = math.sqrt(max(self.gram[place, place], 0.0))
        state["size"] = size
        return KEPT if known else RENEWED

    def slope_at(self, irls: Irls, lam: float, place: int) -> float:
        """Minus the gradient of the loss and the ridge."""
        q = self.indices[_MEMBERS, place]
        return irls.correlations[q] - lam * irls.units.l2 * self.vectors[_WEIGHTS, place] * irls.coef[q]  # type: ignore[no-any-return]

    def propose(self, irls: Irls, lam: float, accuracy: float, prices: Prices) -> float:
        """The search starts from the last minimiser, whose support the factor has."""
        state, size, members, vectors = self.state, self.state["size"], self.indices[_MEMBERS], self.vectors
        target, origin, slopes = vectors[_TARGET, :size], vectors[_ORIGIN, :size], vectors[_SLOPES, :size]
        for place in range(size):
            origin[place] = slopes[place] = self.slope_at(irls, lam, place) / state["scale"]
        for place in range(size):
            row, b = self.gram[place], irls.coef[members[place]]
            for other in range(size if b else 0):
                origin[other] += b * row[other]
        units = NetUnits(vectors[_WEIGHTS, :size], self.positive[:size], irls.units.l1, 0.0)
        active_set.settle(
            self.gram, origin, units, lam / state["scale"], 0.0, self.factor, target, slopes, size > 0
        )
        for q in range(len(irls.coef)):
            irls.trial[q] = irls.coef[q]
        state["slope"] = state["bent"] = 0.0
        for place in range(size):
            step, slope = target[place] - irls.coef[members[place]], self.slope_at(irls, lam, place)
            irls.trial[members[place]], vectors[_STEP, place] = target[place], step
            state["slope"] += step * slope
            state["bent"] += step * (slope - state["scale"] * slopes[place])
        return prices.exact_step(size, size)

    def learn(self, irls: Irls, lam: float, length: float) -> None:
        """Match the curvature along the last step (Barzilai and Borwein)."""
        state, fall = self.state, self.state["slope"]
        if length < 1:
            return
        for place in range(state["size"]):
            fall -= self.vectors[_STEP, place] * self.slope_at(irls, lam, place)
        if state["bent"] > 0 and fall > 0:
            state["scale"] *= min(max(fall / state["bent"], 1 / SCALE_CHANGE), SCALE_CHANGE)


def gram_model(curvature: Any, block: Any, capacity: int, rank: int) -> GramModel:
    return GramModel(
        curvature,
        gram_scratch(curvature, block, capacity),
        square_scratch(capacity),
        active_set.new_factor(capacity, rank),
        np.empty((3, capacity), np.int64),
        np.empty((5, capacity)),
        np.empty(capacity, bool),
        np.zeros(1, _STATE)[0],
    )
