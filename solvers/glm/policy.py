"""The policy's choices and tuned numbers for losses other than least squares."""

import math
from typing import NamedTuple

from ...problems import Problem
from ...problems.arrays import TINY
from ...problems.designs import DenseDesign, Design
from ...problems.jit import kernel_type
from ...problems.simd import LANES
from ..policy import MAX_GRAM_COLUMNS as MAX_GRAM_COLUMNS
from ..policy import Route as Route
from ..policy import allows_active_set as allows_active_set

NEWTON_WORK_AT_A_TIME = 1e8  # between two looks at the clock and at the choice of model: about 10 ms
ROW_COST = 12  # of evaluating a loss in one row
STEP_COST = 400_000  # Python's share of a Newton step, or of a Hessian, where the loop is not compiled
GRAM_SWEEPS, NAIVE_SWEEPS = 1000, 200  # the most for one Newton step
CHEAP_HESSIAN = 2e6  # one that costs less always pays
HESSIAN_LIFETIME = 6  # λs that one serves
HESSIAN_REVIEW = 0.4  # doing without one is reviewed after this share of its cost
FIRST_PACE = 4.0  # steps without a Hessian that divide the violation by e, until it has been measured
FIRST_GAP, PREDICTED_GAP = 0.3, 0.01  # at which the work starts on a lone λ, and on one of a path
FRESH_RATE, WORST_RATE = 0.01, 0.9  # by which a step shrinks the violation, with a new Hessian and at worst
PATIENCE, STALL_SHARE = 30, 1 / 3  # steps without progress that only rounding explains, and this share of all
MAX_STEPS = 20_000  # at one λ
RESCALING = 0.3  # scaling a dual point by s costs at least about this times (1 − s)² times the loss
FLATTEST = 1e-7  # the least share of a column's curvature that centring leaves
INNER_SHARE, FINAL_SHARE = 0.03, 0.3  # a model's minimiser may leave these shares of the violation, or goal
NEARLY_VIOLATING = 0.85  # a model covers the units that score this share of λ
LEADING = 0.5  # and this share of the best score, since the others would mostly fall back to zero
SCALE_CHANGE = 2.0  # the most that one step may rescale a kept Hessian by
OWLQN_MEMORY = 8  # steps; more cost as much as they save
OWLQN_FIRST_SCALE = 0.3  # of the diagonal Newton step, which overshoots on correlated columns
EARLY, SELDOM = 3, 20  # OWL-QN measures the curvature at first, after so many steps, then at these intervals


@kernel_type
class NewtonCosts(NamedTuple):
    step: float  # apart from the model's share
    panel: float  # of multiplying `LANES` columns by the curvature
    product: float  # of a column with such a panel
    budget: float = 0.0  # what a Hessian is worth

    def rows(self, known: int, count: int) -> float:
        """Of a Hessian's rows from `known` to `count`."""
        return math.ceil((count - known) / LANES) * (self.panel + self.product * (known + count + LANES) / 2)

    def factor(self, support: int) -> float:
        return support * support * (40 + support / 8)

    def hessian(self, count: int, support: int) -> float:
        return self.rows(0, count) + self.factor(support)

    def exact_step(self, count: int, support: int) -> float:
        return self.step + 4.0 * count * support


def newton_costs(design: Design, tasks: int) -> NewtonCosts:
    """A step makes two passes, and evaluates the loss in each row and the penalty in each column."""
    (n, p), pass_cost = design.shape, design.pass_cost
    product = pass_cost / p * (LANES / 4 if isinstance(design, DenseDesign) else 1.4) + 100
    step = tasks * (2.0 * pass_cost + 25 * n + 100 * p) + 10_000
    return NewtonCosts(step, 5.0 * LANES * tasks * n, product)


def hessian_budget(
    costs: NewtonCosts, size: int, support: int, pace: float, depth: float, lam_count: int
) -> float:
    """What the steps would cost that a Hessian saves, if the violation must be divided `depth` times by e."""
    saving = depth * (pace * costs.step - costs.exact_step(size, support) / 2)
    return max(saving * min(lam_count, HESSIAN_LIFETIME), CHEAP_HESSIAN)


def hessian_capacity(problem: Problem, size: int, columns: int) -> int:
    """Room to double, since a larger Hessian must be computed afresh."""
    most = min(problem.fit.tasks * (problem.n_features + 1), MAX_GRAM_COLUMNS)
    return min(2 * max(size, columns // 4, 64), most)


def depth_between(start: float, end: float) -> float:
    """About how often `start` must be divided by e to reach `end`, but at least a little."""
    return math.log(1.5 + start / max(end, 1e-16 * start, TINY))
