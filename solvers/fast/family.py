"""Registers a working-set solver, for single λ and for paths, from its one routine."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.penalties import Separable
from ..interface import Iterate, Solver, Stretch, solver
from .working_set import WorkingSet

Rounds = Iterator[Stretch | None]
Routine = Callable[..., tuple[WorkingSet, Rounds]]


def needs_blocks(problem: Problem) -> str | None:
    if not isinstance(problem.term, Separable):
        return f"the {problem.penalty.name} penalty does not split into blocks of columns"
    return None


def trace_rounds(
    routine: Routine, problem: Problem, lam: float, tol: float, start: Any, **parameters: Any
) -> Iterator[Iterate]:
    """An iterate after each round. A caller that still wants more gets rounds at a tighter tolerance."""
    epochs = 0.0
    while True:
        run, rounds = routine(problem, np.array([lam]), tol, start, **parameters)
        for _ in rounds:
            yield (last := run.iterate(epochs))
        if tol < 1e-15:
            return
        tol, start, epochs = tol / 100, last[:2], last.epochs or 0.0


def working_set_solver(supports: Callable[[Problem], str | None]) -> Callable[[Routine], Solver]:
    """Decorate `routine(problem, lams, tol, start, **parameters)`, which returns a run and its rounds."""

    def register(routine: Routine) -> Solver:
        @functools.wraps(routine)
        def trace(
            problem: Problem, lam: float, tol: float, start: Any = None, **parameters: Any
        ) -> Iterator[Iterate]:
            yield from trace_rounds(routine, problem, lam, tol, start, **parameters)

        def path(problem: Problem, lams: Floats, tol: float, **parameters: Any) -> Iterator[Stretch]:
            return filter(None, routine(problem, lams, tol, None, **parameters)[1])

        return solver(supports=supports, path_function=path)(trace)

    return register
