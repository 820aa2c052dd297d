"""Sets the loop up for a route and a warm start, and reports its progress as iterates or as a path."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.designs.threads import threads_for, threads_for_kernels
from .. import policy
from ..interface import Iterate, Solver, Start, Stretch, solver
from ..start import starting_point
from ..stopping import Target, assured_target
from .gram_screening import GramScreening
from .loop import WorkingSet
from .screening import Screening
from .subproblem import Subproblem

TIGHTEST = 1e-15


class Run:
    """One run of the working-set method. A subclass may replace its `rounds`."""

    def __init__(self, subproblem: Subproblem, lams: Floats, tol: float, start: Start) -> None:
        problem, scan = subproblem.problem, subproblem.route.scan
        self.subproblem, self.lams, self.tol, self.warm = subproblem, lams, tol, start is not None
        self.screening = (
            None if scan == "none" else (GramScreening if scan == "gram" else Screening)(subproblem)
        )
        point = starting_point(problem, start) if self.warm else None
        if self.screening is None:
            subproblem.add_all()
        else:
            wanted = self.screening.pinned | (
                point is not None and subproblem.whole_term.nonzero_blocks(point[0])
            )
            if len(blocks := (wanted & self.screening.outside).nonzero()[0]):
                self.screening.admit(blocks)
        if point is not None:
            subproblem.start_from(*point)

    def assured_tol(self) -> float:
        """Far below λmax the objective may be small, and the gap must then be smaller than `tol`."""
        problem, lam = self.subproblem.problem, float(self.lams[-1])
        bounded = self.subproblem.provable(lam) and problem.term.sets_zeros()
        return assured_target(problem, lam, self.tol) if bounded or not problem.convex else self.tol

    def rounds(self) -> Iterator[Stretch | None]:
        """After each round, the answers that it finished, if any."""
        subproblem, screening, lams = self.subproblem, self.screening, self.lams
        tol = subproblem.final_tol = self.assured_tol()
        if screening is None:
            yield subproblem.stretch(subproblem.solve(lams, tol, lams[0]), len(lams))
            return
        loop = WorkingSet(subproblem, screening, Target(subproblem.problem, self.tol, tol))
        if isinstance(screening, GramScreening):
            null_correlations = subproblem.problem.centred.null_correlations.ravel()
            loop.violators = screening.next_pass(screening.scores.newer / lams[-1], null_correlations)
            if len(lams) > 1 and policy.passes_are_dear(screening.design):
                # The end of a path shows, in fewer passes, which Gram rows all of it needs.
                yield from (None for _ in loop.rounds(lams[-1:]))
                subproblem.coef[:] = 0.0
        elif self.warm and len(subproblem.blocks):  # the null model's scores say little about a warm start
            screening.scan(lams[0], subproblem.solve(lams[:1], max(policy.ROUGH_TOL, tol), lams[0]))
            yield None
        yield from loop.rounds(lams)

    def stretches(self) -> Iterator[Stretch]:
        problem, stretches = self.subproblem.problem, filter(None, self.rounds())
        # The other scans, and several tasks, leave their large products to BLAS.
        by_kernels = self.subproblem.route.scan in ("quantised", "gram") and problem.fit.tasks == 1
        work = problem.centred.design.entries
        return _on_our_threads(stretches, work) if by_kernels and threads_for(work) > 1 else stretches


def _on_our_threads(stretches: Iterator[Stretch], work: float) -> Iterator[Stretch]:
    """BLAS has its threads back at each yield, since the caller may never resume."""
    while True:
        with threads_for_kernels(work):
            stretch = next(stretches, None)
        if stretch is None:
            return
        yield stretch


def iterates(begin: Callable[[float, Start], Run], tol: float, start: Start) -> Iterator[Iterate]:
    """An iterate after each round. A caller that still wants more gets a run at a tighter tolerance."""
    epochs = 0.0
    while True:
        run = begin(tol, start)
        for _ in run.rounds():
            yield (last := run.subproblem.iterate(epochs + (run.screening.passes if run.screening else 1)))
        if tol < TIGHTEST:
            return
        tol, start, epochs = tol / 100, last[:2], last.epochs or 0.0


def working_set_solver(supports: Callable[[Problem], str | None]) -> Callable[[Callable[..., Run]], Solver]:
    """Register `begin(problem, lams, tol, start, **parameters)` as a solver, for one λ and for paths."""

    def register(begin: Callable[..., Run]) -> Solver:
        @functools.wraps(begin)
        def trace(
            problem: Problem, lam: float, tol: float, start: Start, **given: object
        ) -> Iterator[Iterate]:
            yield from iterates(functools.partial(begin, problem, np.array([lam]), **given), tol, start)

        def path(problem: Problem, lams: Floats, tol: float, **given: object) -> Iterator[Stretch]:
            return begin(problem, lams, tol, None, **given).stretches()

        return solver(supports=supports, path_function=path)(trace)

    return register
