"""The problem restricted to a working set of blocks, which grows and shrinks."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints, Mask
from ...problems.designs import Design
from ...problems.penalties import Separable
from .lookout import Lookout
from .plan import MAX_GRAM_COLUMNS, ROUND_OVERHEAD, Plan

STEP_RATIO = 0.24


class Solutions(NamedTuple):
    """A row per λ."""

    coefs: Floats
    intercepts: Floats  # or one row for all
    gaps: Floats  # relative, on the working set; NaN where only the certificate can tell


def depth(problem: Problem, lams: Floats) -> float:
    return math.log(max(problem.lambda_max() / lams[-1], 1))


class Restricted(ABC):
    lookout: Lookout  # for the blocks outside, if there are any

    def __init__(self, problem: Problem, plan: Plan) -> None:
        assert isinstance(problem.term, Separable)
        self.problem, self.plan, self.whole_term = problem, plan, problem.term
        self.blocks: Ints = np.empty(0, np.int64)
        self.columns = self.blocks
        self.design: Design | None = None
        self.coef, self.intercept = np.zeros((0, problem.fit.tasks)), problem.null.intercept
        self.work = 0.0  # entries read so far
        self.lams_ahead = 1  # a Gram matrix is worth more when a path will reuse it
        self._rescaling_suffices = problem.convex and problem.term.rescaling_suffices()

    def cover(self, start: Floats | None) -> None:
        """Take every column, in place."""
        problem = self.problem
        self.design, self.term = problem.centred.design, self.whole_term
        self.blocks = self.columns = np.arange(problem.n_features)
        self.coef = (
            self.term.nearest_to_zero(problem.n_features, problem.fit.tasks) if start is None else start
        )
        self._changed(None)

    def grow(self, blocks: Ints) -> None:
        whole = self.whole_term
        new = whole.columns_of(blocks)
        if new is blocks:
            new = blocks = self.problem.centred.design.best_order(blocks)
        self.blocks, self.columns = np.concatenate([self.blocks, blocks]), np.concatenate([self.columns, new])
        self.design = self.problem.centred.design.take(self.columns, self.design)
        self.term = whole.select(whole.units_of(self.blocks))
        self.coef = np.concatenate([self.coef, np.zeros((len(new), whole.tasks))])
        self._changed(None)

    def keep(self, kept: Mask) -> None:
        """Drop the other blocks, whose coefficients are zero."""
        assert self.design is not None
        places = np.flatnonzero(kept)
        columns = self.term.columns_of(places)
        self.blocks, self.columns, self.coef = self.blocks[places], self.columns[columns], self.coef[columns]
        self.design, self.term = self.design.narrowed(columns), self.term.select(self.term.units_of(places))
        self._changed(columns)

    def worth_narrowing(self, lams: Floats) -> bool:
        """Whether a working set saves more than its rounds cost."""
        design = self.problem.centred.design
        if design.shape[1] > MAX_GRAM_COLUMNS:
            return True
        if (whole := self.cover_cost(lams)) < 1.5 * ROUND_OVERHEAD:
            return False
        rounds = 1.5 + depth(self.problem, lams) * (3 if len(lams) > 9 else 0.7)
        each = ROUND_OVERHEAD + design.pass_cost * (1.5 + design.take_cost / 10) * (2 if len(lams) > 9 else 1)
        return whole > rounds * each

    def has_room(self, count: int) -> bool:
        return True

    def step_ratio(self) -> float:
        """The least ratio of λ to the last one. Near the rank, columns replace one another, and need shorter steps."""
        crowded = 4 * np.count_nonzero(self.coef) > self.problem.n_samples > 300
        return STEP_RATIO**0.5 if crowded else STEP_RATIO

    def attempt(self, lams: Floats, tol: float, aim: float) -> tuple[float, Floats]:
        """`solve`, on the way to `aim`. Returns the first gap and the residuals."""
        self.attempted = self.solve(lams, tol)
        return self.attempted.gaps[0], self.residuals(self.attempted)

    def census(self) -> tuple[Ints, Mask]:
        """The blocks, and which of them are non-zero."""
        return self.blocks, self.term.nonzero_blocks(self.coef) if len(self.blocks) else np.empty(0, bool)

    def provable(self, lam: float) -> bool:
        """Whether the rescaled residual is a feasible dual point."""
        return self._rescaling_suffices and float(lam) > 0

    @abstractmethod
    def _changed(self, kept: Ints | None) -> None:
        """Columns were appended or, given `kept`, removed."""

    @abstractmethod
    def solve(self, lams: Floats, tol: float) -> Solutions:
        """Solve at each λ in turn, from the current point."""

    @abstractmethod
    def residuals(self, solutions: Solutions) -> Floats:
        """A (tasks, n) residual for each λ."""

    @abstractmethod
    def cover_cost(self, lams: Floats) -> float:
        """About what it would cost to solve on all the columns at once."""

    @abstractmethod
    def solve_cost(self) -> float:
        """About what one more λ of a path costs."""
