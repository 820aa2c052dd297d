"""The quadratic model of a lasso or elastic net as a Hessian in β, minimised by the active-set method.

A Hessian and its factor cost many steps, so they are kept while they make good ones. A coefficient that joins
later gets its row from the same old curvature, and one scale follows the drift of the whole.
"""

import math
from typing import NamedTuple

import numpy as np

from ...problems.arrays import Floats, Ints, Mask, Record
from ...problems.designs.blocks import Block
from ...problems.jit import kernel_type
from ...problems.losses.hessian import Curvature, GramScratch, extend_gram, gram_scratch
from ...problems.memory import copy_into, square_scratch
from ...problems.penalties.elastic_net import NetUnits
from .. import policy
from ..policy import NewtonCosts
from ..quadratic.active_set import ActiveSet, Quadratic, minimise, new_active_set
from .point import IDLE, MOVING, Point, smooth_slope
from .proximal_newton import DECLINED, KEPT, RENEWED

_STATE = np.dtype([("size", np.int64), ("solved", np.int64), ("scale", np.float64), ("ridge", np.float64)])


@kernel_type
class HessianModel(NamedTuple):
    state: Record  # how many coefficients it covers, and did at the last solve; its scale, and its ridge
    curvature: Curvature
    scratch: GramScratch
    gram: Floats  # with the ridge on its diagonal
    active: ActiveSet
    members: Ints  # the coefficients that it covers; the rest of the fields are in their order
    columns: Ints
    tasks: Ints
    positive: Mask
    weights: Floats
    norms: Floats
    minimiser: Floats
    linear: Floats
    slopes: Floats  # minus the gradient where the last step began
    end_slopes: Floats  # and where it ended, as the unscaled model has it
    step: Floats

    def prepare(self, point: Point[NetUnits], lam: float, regret: float, costs: NewtonCosts) -> int:
        status, state, known, members = point.status, self.state, self.state["size"], self.members
        wanted = moving = 0
        for q in range(len(status)):
            wanted, moving = wanted + (status[q] != IDLE), moving + (status[q] == MOVING)
        missing, uncovered = wanted, moving
        for place in range(known):
            missing -= status[members[place]] != IDLE
            uncovered -= status[members[place]] == MOVING
        grown = known + missing if uncovered else known
        support, factored = min(moving, point.eta.size), self.active.state["size"]
        extending = costs.rows(known, grown) + max(costs.factor(support) - costs.factor(factored), 0.0)
        keeping = extending + regret * costs.exact_step(known, support)
        renewing = costs.hessian(wanted, support)
        renew = known == 0 or grown > len(members) or renewing < keeping
        if wanted > len(members) or (renewing if renew else extending) > costs.budget:
            return DECLINED
        if renew:
            point.formulas.curve(point.eta, point.residual, self.curvature)
            known, state["scale"], state["ridge"], self.active.state["size"] = 0, 1.0, lam * point.units.l2, 0
        elif not uncovered:
            return KEPT

        for place in range(known):
            status[members[place]] = IDLE
        size, tasks = known, len(point.eta)
        for q in range(len(status)):
            if status[q] != IDLE:
                self.columns[size], self.tasks[size] = (q - point.intercepts) // tasks, q % tasks
                self.weights[size], self.positive[size] = point.units.weights[q], point.units.positive[q]
                members[size], self.minimiser[size] = q, 0.0 if known else point.coef[q]
                size += 1
        columns = self.columns[:size]
        extend_gram(self.curvature, point.block, columns, self.tasks, known, self.scratch, self.gram)
        for place in range(known, size):
            self.gram[place, place] += state["ridge"] * self.weights[place]
            self.norms[place] = math.sqrt(max(self.gram[place, place], 0.0))
        state["size"], state["solved"] = size, 0
        return KEPT if known else RENEWED

    def propose(self, point: Point[NetUnits], lam: float, accuracy: float, costs: NewtonCosts) -> float:
        """The search starts from the last minimiser, whose support the factor has."""
        size, scale, members = self.state["size"], self.state["scale"], self.members
        minimiser, linear, end_slopes = self.minimiser[:size], self.linear[:size], self.end_slopes[:size]
        # The last solve left the Hessian's product with its minimiser, which after a full step is the point.
        known, self.state["solved"] = self.state["solved"] == size, size
        for place in range(size):
            product = linear[place] - end_slopes[place] if known else 0.0
            self.slopes[place] = smooth_slope(point, lam, members[place])
            end_slopes[place] = self.slopes[place] / scale
            linear[place] = end_slopes[place] + product
        for place in range(size):
            row, b = self.gram[place], point.coef[members[place]] - known * minimiser[place]
            for other in range(size if b else 0):
                linear[other] += b * row[other]
        l1 = lam * point.units.l1 / scale
        model = Quadratic(self.gram, linear, self.norms, self.weights, self.positive, l1, 0.0)
        minimise(model, self.active, minimiser, end_slopes, True)
        copy_into(point.trial, point.coef)
        for place in range(size):
            q = members[place]
            point.trial[q], self.step[place] = minimiser[place], minimiser[place] - point.coef[q]
        return costs.exact_step(size, size)

    def learn(self, point: Point[NetUnits], lam: float, length: float) -> None:
        """Scale the model to match the true curvature along the last step (Barzilai and Borwein)."""
        state, true, modelled = self.state, 0.0, 0.0
        for place in range(state["size"]):
            true += self.step[place] * (self.slopes[place] - smooth_slope(point, lam, self.members[place]))
            modelled += self.step[place] * (self.slopes[place] - state["scale"] * self.end_slopes[place])
        if length == 1 and modelled > 0 and true > 0:
            state["scale"] *= min(max(true / modelled, 1 / policy.SCALE_CHANGE), policy.SCALE_CHANGE)


def new_hessian_model(curvature: Curvature, block: Block, capacity: int, rank: int) -> HessianModel:
    state, room = np.zeros(1, _STATE)[0], gram_scratch(curvature, block, capacity)
    whole = state, curvature, room, square_scratch(capacity), new_active_set(capacity, rank)
    by_member = *np.empty((3, capacity), np.int64), np.empty(capacity, bool), *np.empty((7, capacity))
    return HessianModel._make(whole + by_member)
