"""Which quadratic model a Newton run should go on with."""

import math
from typing import Any

import numpy as np

from ....problems import Problem
from ....problems.arrays import TINY
from ....problems.designs import Design
from ....problems.losses.compiled import CompiledFit
from ....problems.penalties import Separable
from ....problems.penalties.elastic_net import NetTerm
from ..plan import MAX_GRAM_COLUMNS, Plan
from .descent_model import DescentModel
from .gram_model import GramModel, gram_model
from .prices import Prices, prices_on
from .secant_model import SecantModel, secant_model

WORK_AT_A_TIME = 1e8  # between two looks at the clock: about 10 ms
CHEAP_HESSIAN = 2e6  # one that costs less always pays
LIFETIME = 6  # λs that a Hessian serves
TRIAL = 0.4  # doing without a Hessian is reviewed after this share of its price
FIRST_GAP, FORECAST_GAP = 0.3, 0.01  # at which the work on a lone λ starts, and on one of a path
LEAST_CAPACITY = 64


class ModelChoice:
    """A Hessian, wherever it costs less than the steps that it saves. Their number is learnt on the way."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.problem, self.plan = problem, plan
        suited = plan.exact and plan.gram is not False and isinstance(problem.term, NetTerm)
        self.compiled = problem.fit if suited and isinstance(problem.fit, CompiledFit) else None
        self.exact: GramModel | None = None
        self.pace = 4.0  # steps without a Hessian that divide the breach by e

    def place(self, design: Design, block: Any, term: Separable) -> None:
        """`term` covers the intercepts too."""
        self.design, self.block, self.term = design, block, term
        self.prices = prices_on(design, self.problem.fit.tasks)
        self.other: SecantModel | DescentModel | None = None
        self.spent = 0.0  # steps by `other` since a λ was last finished

    def forget_hessian(self) -> None:
        if self.exact is not None:
            self.exact.state["size"] = 0

    def choose(self, progress: Any, tol: float, lams_ahead: int, declined: bool) -> tuple[Any, Prices, float]:
        """A model, its prices, and the work after which to choose again."""
        problem, fit, wanted = self.problem, self.problem.fit, int(progress["wanted"])
        support = min(wanted, fit.targets.size)
        prices = Prices(*self.prices[:3], self._budget(progress, tol, lams_ahead, wanted, support))
        price, exact = prices.hessian(wanted, support), self.exact
        if self.compiled and wanted <= MAX_GRAM_COLUMNS:
            if price <= prices.budget and (exact is None or wanted > len(exact.gram)):
                most = min(fit.tasks * (problem.n_features + 1), MAX_GRAM_COLUMNS)
                capacity = min(2 * max(wanted, self.design.shape[1] // 4, LEAST_CAPACITY), most)
                rank = capacity if self.term.smooth_dual else fit.targets.size
                exact = self.exact = gram_model(self.compiled.empty_curvature(), self.block, capacity, rank)
                declined = False
            if exact is not None and not declined and (price <= prices.budget or exact.state["size"]):
                if self.other is not None:  # a model learns only from its own steps
                    self.other, progress["length"] = None, np.nan
                return exact, prices, WORK_AT_A_TIME
        if self.other is None:
            self.forget_hessian()
            self.other, self.spent, progress["length"] = self._other(), 0.0, np.nan
        return self.other, prices, min(TRIAL * price + 1, WORK_AT_A_TIME) if self.compiled else CHEAP_HESSIAN

    def _other(self) -> SecantModel | DescentModel:
        problem = self.problem
        if not self.compiled:
            return DescentModel(problem, self.plan, self.design, self.term)
        centred = problem.intercept or not problem.loss.has_intercept
        return secant_model(self.compiled.empty_curvature(), centred, self.term.units.length())

    def _budget(self, progress: Any, tol: float, lams_ahead: int, wanted: int, support: int) -> float:
        if self.plan.gram is not None:
            return np.inf if self.plan.gram else -np.inf
        if progress["steps"] and lams_ahead == 1:
            depth = _depth(progress["least"], progress["accuracy"])
        else:
            depth = _depth(FIRST_GAP if lams_ahead == 1 else FORECAST_GAP, tol)
        saving = depth * (self.pace * self.prices.step - self.prices.exact_step(wanted, support) / 2)
        return max(saving * min(lams_ahead, LIFETIME), CHEAP_HESSIAN)

    def review(self, progress: Any, work: float, finished: int) -> None:
        """Learn from the work that the chosen model has just done, if it had no Hessian."""
        if self.other is None or (isinstance(self.other, DescentModel) and self.other.gram is not None):
            return
        self.spent += work / self.prices.step
        if progress["least"] < progress["opening"]:
            self.pace = self.spent / max(finished, 1) / _depth(progress["opening"], progress["least"])
        if finished:
            self.spent = 0.0


def _depth(start: float, end: float) -> float:
    """About how often `start` must be divided by e to reach `end`, but at least a little."""
    return math.log(1.5 + start / max(end, 1e-16 * start, TINY))
