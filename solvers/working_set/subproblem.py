"""The problem restricted to a working set of blocks. A block is a column of X, or a group of columns."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints, Mask
from ...problems.designs import Design
from ...problems.penalties import Separable
from ..interface import Iterate, Stretch
from ..kernels.gram import GramCache
from ..policy import Route

NO_BLOCKS: Ints = np.empty(0, np.int64)


def needs_blocks(problem: Problem) -> str | None:
    if isinstance(problem.term, Separable):
        return None
    return f"the {problem.penalty.name} penalty does not split into blocks of columns"


class Solutions(NamedTuple):
    """A row for each λ, on the columns of the working set."""

    coefs: Floats
    intercepts: Floats  # of the centred problem; or one row for all
    gaps: Floats  # relative, and true of the whole problem if nothing outside violates; NaN if unproved
    objective: float = 0.0  # of a lone solution, above the loss's infimum; zero if it is not known
    slack: float = 1.0  # its dual point is the residual ÷ this, so scores up to this times λ do not violate


class Subproblem(ABC):
    """The state that grows and shrinks with the working set. A subclass solves it."""

    gram: GramCache  # for least squares
    by_active_set = False  # whether the active-set method is expected to solve it

    def __init__(self, problem: Problem, route: Route, lam_count: int) -> None:
        assert isinstance(problem.term, Separable)
        self.problem, self.route, self.whole_term = problem, route, problem.term
        self.blocks = self.columns = NO_BLOCKS
        self.term: Separable = self.whole_term  # the penalty on those blocks, once there are any
        self.coef, self.intercept = np.zeros((0, problem.fit.tasks)), problem.null.intercept
        self.lams_ahead = lam_count  # a Gram matrix or Hessian is worth more when a path will reuse it
        self.final_tol = 1e-6  # and when the rough solves lead to a tight one
        self.work = 0.0  # entries read so far
        self.inner = ""  # the inner solver that last ran
        self._design: Design | None = None
        self._rescaling_suffices = problem.convex and problem.term.rescaling_suffices()

    @property
    def design(self) -> Design:
        """The columns of the working set, which are gathered only if they are asked for."""
        if self._design is None or self._design.shape[1] < len(self.columns):
            self._design = self.problem.centred.design.take(self.columns, self._design)
        return self._design

    def add_all(self) -> None:
        """Take every column, where it lies."""
        self._design = self.problem.centred.design
        self.blocks = self.columns = np.arange(self.problem.n_features)
        self.coef = self.term.nearest_to_zero(self.problem.n_features, self.problem.fit.tasks)
        self._changed(None)

    def add(self, blocks: Ints) -> None:
        whole = self.whole_term
        new = whole.columns_of(blocks)
        if new is blocks:
            new = blocks = self.problem.centred.design.best_order(blocks)
        self.blocks, self.columns = np.concatenate([self.blocks, blocks]), np.concatenate([self.columns, new])
        self.term = whole.select(whole.units_of(self.blocks))
        self.coef = np.concatenate([self.coef, np.zeros((len(new), whole.tasks))])
        self._changed(None)

    def keep(self, kept: Mask) -> None:
        """Drop the other blocks, whose coefficients are zero."""
        places = kept.nonzero()[0]
        columns = self.term.columns_of(places)
        self._design, self.term = self.design.narrowed(columns), self.term.select(self.term.units_of(places))
        self.blocks, self.columns, self.coef = self.blocks[places], self.columns[columns], self.coef[columns]
        self._changed(columns)

    def start_from(self, coef: Floats, intercept: Floats) -> None:
        """Move to a point of the whole problem that is zero outside the working set."""
        self.coef = coef[self.columns]
        if not self.problem.fit.least_squares:  # on centred columns, that knows its own intercept
            self.intercept = intercept

    def support(self) -> Mask:
        """Which of the blocks are not zero."""
        return self.term.nonzero_blocks(self.coef) if len(self.blocks) else np.empty(0, bool)

    def provable(self, lam: float) -> bool:
        """Whether a rescaled residual is a feasible dual point."""
        return self._rescaling_suffices and float(lam) > 0

    def stretch(self, solutions: Solutions, count: int) -> Stretch:
        """The first few solutions, as answers to the user's problem."""
        problem, coefs = self.problem, solutions.coefs[:count]
        intercepts = problem.intercepts(coefs, solutions.intercepts[:count], self.columns)
        columns = None if self.route.scan == "none" else self.columns
        coefs = coefs if problem.fit.matrix_valued else coefs[:, :, 0]
        objectives = np.array([solutions.objective]) if solutions.objective else None
        gaps = solutions.gaps[:count]
        return Stretch(coefs, intercepts, gaps, columns, route=self.route_taken(), objectives=objectives)

    def iterate(self, passes: float) -> Iterate:
        """The current point, after so many passes over X outside the subproblem."""
        problem = self.problem
        coef = np.zeros((problem.n_features, problem.fit.tasks))
        coef[self.columns] = self.coef
        epochs = float(passes + self.work / max(problem.centred.design.entries, 1))
        answer = problem.from_centred(coef, self.intercept)
        return Iterate(*answer, epochs, len(self.columns), route=self.route_taken())

    def route_taken(self) -> str:
        return f"scan={self.route.scan} inner={self.inner}"

    @abstractmethod
    def _changed(self, kept: Ints | None) -> None:
        """Columns were appended or, given `kept`, the others were removed."""

    @abstractmethod
    def solve(self, lams: Floats, tol: float, goal: float) -> Solutions:
        """Solve at each λ in turn, from the current point. `goal` is the λ that they lead to, or the first."""

    @abstractmethod
    def residuals(self, solutions: Solutions) -> Floats:
        """A (tasks, n) residual for each of the solutions just found."""

    @abstractmethod
    def solve_cost(self) -> float:
        """About what one more λ of a path costs."""
