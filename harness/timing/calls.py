"""The ways to call a solver once and let it finish. Each yields an answer per λ, with the time so far."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ...solvers import Solver, Stretch, solve, solve_path
from .clock import Clock
from .judge import Answer, InvalidAnswer, seize


@dataclass
class Call:
    clock: Clock
    solver: Solver
    problem: Problem  # for this call alone
    lams: Floats
    tol: float
    warm_start: bool
    trusted: bool  # a built-in adapter, which reports the time of its peer's own call

    def each_lam(self) -> Iterator[Answer]:
        """A one-shot solver, once for each λ."""
        start, seconds = None, 0.0
        for lam in self.lams:
            before = self.clock.elapsed
            iterate = self.clock.time(next, self.solver.iterates(self.problem, float(lam), self.tol, start))
            seconds += self._seconds(iterate.seconds, before)
            answer = seize(iterate.coef, iterate.intercept, seconds, iterate.epochs, iterate.columns)
            yield answer
            start = start_from(answer) if self.warm_start else None

    def own_path(self) -> Iterator[Answer]:
        """The solver's path routine."""
        before, seconds = self.clock.elapsed, 0.0
        stretches = self.clock.time(
            lambda: iter(self.solver.stretches(self.problem, self.lams.copy(), self.tol))
        )
        while (stretch := self.clock.time(next, stretches, None)) is not None:
            if not isinstance(stretch, Stretch):
                raise InvalidAnswer(f"a path routine yields a Stretch, not {type(stretch).__name__}")
            seconds += self._seconds(stretch.seconds, before)
            before = self.clock.elapsed
            yield from self._unpack(stretch, seconds)

    def public_solve(self, max_seconds: float) -> Iterator[Answer]:
        """All that a user of gapbench would call, from X and y."""
        lam, solver, tol = float(self.lams[0]), self.solver, self.tol
        fit = self.clock.time(lambda: solve(self._rebuilt(), lam, solver, tol, max_seconds=max_seconds))
        yield seize(fit.coef, fit.intercept, self.clock.elapsed)

    def public_path(self, max_seconds: float) -> Iterator[Answer]:
        lams, solver, tol, warm = self.lams.copy(), self.solver, self.tol, self.warm_start
        path = self.clock.time(lambda: solve_path(self._rebuilt(), lams, solver, tol, warm, max_seconds))
        # Its own times only share out the total that the harness measured.
        shares = path.seconds / path.seconds[-1]
        for coef, intercept, share in zip(path.coefs, path.intercepts, shares, strict=True):
            yield seize(coef, intercept, float(share) * self.clock.elapsed)

    def _rebuilt(self) -> Problem:
        given = self.problem
        return Problem(given.X, given.y, given.loss, given.penalty, given.intercept, given.sample_weight)

    def _seconds(self, reported: float | None, before: float) -> float:
        return float(reported) if self.trusted and reported is not None else self.clock.elapsed - before

    def _unpack(self, stretch: Stretch, seconds: float) -> Iterator[Answer]:
        try:
            for coef, intercept in zip(stretch.coefs, stretch.intercepts, strict=True):
                whole = coef
                if stretch.columns is not None:
                    whole = np.zeros(self.problem.coef_shape)
                    whole[stretch.columns] = coef
                yield seize(whole, intercept, seconds)
        except (TypeError, ValueError, IndexError) as error:
            raise InvalidAnswer(f"the parts of a Stretch do not fit together: {error}") from error


def start_from(answer: Answer) -> tuple[Floats, Any]:
    """A warm start that the solver may overwrite."""
    return answer.coef.copy(), answer.intercept.copy() if answer.intercept.ndim else float(answer.intercept)
