"""A lasso or elastic net so small that its whole Gram matrix costs less than setting up a working set."""

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats
from ....problems.memory import square_scratch
from ....problems.penalties.elastic_net import NetTerm
from ...inner.exact.active_set import new_factor
from ...inner.exact.homotopy import solve_along
from ...inner.gap import relate
from ...interface import Stretch
from ..plan import ROUND_OVERHEAD, Plan
from .gram_rows import NONE_MISSING
from .least_squares import can_be_exact, row_weights
from .whole import COUNTING


def is_small(problem: Problem, plan: Plan) -> bool:
    exact = problem.fit.least_squares and can_be_exact(problem, plan) and not problem.fit.matrix_valued
    return exact and problem.centred.design.gram_cost() < ROUND_OVERHEAD


def solve_small(problem: Problem, lams: Floats, tol: float) -> Stretch:
    (design, means, curvatures, origin), term, null = problem.centred, problem.term, problem.null
    assert isinstance(term, NetTerm)
    (n, p), provable = design.shape, term.rescaling_suffices() and float(lams[-1]) > 0
    gram, factor = square_scratch(p), new_factor(p, p if term.smooth_dual else n)
    design.gram(row_weights(problem), gram)
    coefs, gaps, scale = np.empty((len(lams), p)), np.empty(len(lams)), problem.scale
    solve_along(
        gram, NONE_MISSING, curvatures, origin.ravel(), null.value, term.units,
        tol * scale * provable, factor, np.zeros(p), np.empty(p), lams, coefs, gaps,
    )  # fmt: skip
    stack = coefs.reshape(-1, p, 1)
    relate(gaps, scale if provable else np.nan, tol, stack[-1], COUNTING[:p], curvatures, means)
    return Stretch(coefs, problem.intercepts(stack, null.intercept[None]), gaps)
