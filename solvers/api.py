"""`solve` and `solve_path`."""

import math
import time
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..problems import Problem, certify
from ..problems.arrays import Floats, Ints, as_finite, as_number
from ..problems.jit import kernel
from ..problems.memory import mostly_zeros
from .catalog import find_solver
from .deadline import TimeLimit, out_of_time
from .driver import Fit, drive, one_by_one, rungs
from .interface import Solver, Stretch, Unsupported

MAX_SECONDS = 600.0
MAX_PATH_ENTRIES = 2**31  # 16 GiB of coefficients


class ConvergenceWarning(UserWarning):
    """A solve ended above its tolerance."""


class Path(NamedTuple):
    lams: Floats
    coefs: Floats  # a row per λ
    intercepts: Floats
    gaps: Floats
    seconds: Floats  # from the start until each λ was finished
    converged: bool


def solve(
    problem: Problem,
    lam: float,
    solver: str | Solver = "auto",
    tol: float = 1e-6,
    start: tuple[Any, Any] | None = None,
    max_seconds: float = MAX_SECONDS,
    **parameters: Any,
) -> Fit:
    """Minimise to a relative duality gap of `tol`. `parameters` go to the solver."""
    lam, tol = as_number(lam, "lam"), as_number(tol, "tol")
    chosen = _choose(solver, problem, parameters)
    with TimeLimit(as_number(max_seconds, "max_seconds")):
        if start is None and chosen.path_function and not chosen.outside:
            path = _own_path(chosen, problem, np.array([lam]), tol)
            fit = Fit(path.coefs[0], path.intercepts[0], float(path.gaps[0]), path.converged)
        else:
            fit = drive(chosen, problem, lam, tol, start)
    if not fit.converged:
        _warn(chosen, problem, fit.gap, tol)
    return fit


def solve_path(
    problem: Problem,
    lams: Any = None,
    solver: str | Solver = "auto",
    tol: float = 1e-6,
    warm_start: bool = True,
    max_seconds: float = MAX_SECONDS,
    **parameters: Any,
) -> Path:
    """Solve at each of `lams` (by default `lambda_grid(problem)`), largest first; rows keep the given order."""
    lams = lambda_grid(problem) if lams is None else np.array(as_finite(lams, "lams"))
    if lams.ndim != 1 or not len(lams):
        raise ValueError(f"lams must be a list of at least one number, not shape {lams.shape}")
    if len(lams) * math.prod(problem.coef_shape) > MAX_PATH_ENTRIES:
        raise ValueError(
            f"a path may hold {MAX_PATH_ENTRIES:,} coefficients; use fewer than {len(lams)} lams"
        )
    tol, chosen = as_number(tol, "tol"), _choose(solver, problem, parameters)
    order = np.argsort(-lams, kind="stable") if np.count_nonzero(lams[1:] > lams[:-1]) else None
    falling = lams if order is None else lams[order]
    as_number(falling[-1], "each of lams")
    with TimeLimit(as_number(max_seconds, "max_seconds")):
        if warm_start and chosen.path_function:
            path = _own_path(chosen, problem, falling, tol)
        else:
            path = _collect(
                problem, falling, tol, one_by_one(chosen, problem, falling, tol, warm_start), True
            )
    if not path.converged:
        _warn(chosen, problem, float(path.gaps.max()), tol)
    if order is None:
        return path
    places = order.argsort()
    return Path(
        lams,
        path.coefs[places],
        path.intercepts[places],
        path.gaps[places],
        path.seconds[places],
        path.converged,
    )


def lambda_grid(problem: Problem, count: int = 100, ratio: float = 0.01) -> Floats:
    """`count` values, evenly spaced in logarithm, from λmax down to `ratio`·λmax."""
    as_number(count, "count", low=1)
    return problem.lambda_max() * as_number(ratio, "ratio", high=1) ** np.linspace(0, 1, count)


def _choose(solver: str | Solver, problem: Problem, parameters: dict[str, Any]) -> Solver:
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a Problem(X, y), not {type(problem).__name__}")
    chosen = solver if isinstance(solver, Solver) else find_solver(solver)
    if reason := chosen.missing() or chosen.refusal(problem):
        raise Unsupported(f"{chosen.name} cannot solve this problem: {reason}")
    return chosen.configured(**parameters) if parameters else chosen


def _own_path(solver: Solver, problem: Problem, lams: Floats, tol: float) -> Path:
    """Run a solver's path routine, tightening what it is asked for until the certificate passes."""
    ours = not solver.outside and solver.function.__module__.startswith(f"{__package__}.")
    best = None
    for rung in (tol, tol / 1e2, tol / 1e4, tol / 1e7) if ours else rungs(solver, tol):
        path = _collect(problem, lams, tol, solver.stretches(problem, lams, rung), trusted=ours)
        if path.converged:
            return path
        if best is None or path.gaps.max() < best.gaps.max():
            best = path
        if out_of_time():
            break
    assert best is not None
    return best


def _collect(problem: Problem, lams: Floats, tol: float, stretches: Iterator[Stretch], trusted: bool) -> Path:
    count, done, began = len(lams), 0, time.perf_counter()
    coefs, intercepts = mostly_zeros((count, *problem.coef_shape)), np.empty((count, *problem.coef_shape[1:]))
    gaps, seconds = np.empty(count), np.empty(count)
    for stretch in stretches:
        rows = slice(done, done := done + len(stretch.coefs))
        if trusted and stretch.columns is not None:
            given = stretch.coefs.reshape(len(stretch.coefs), len(stretch.columns), -1)
            _scatter(given, stretch.columns, coefs.reshape(count, problem.n_features, -1)[rows])
        else:
            coefs[rows, slice(None) if stretch.columns is None else stretch.columns] = stretch.coefs
        intercepts[rows], seconds[rows] = stretch.intercepts, time.perf_counter() - began
        gaps[rows] = stretch.gaps if trusted and stretch.gaps is not None else np.nan
    if done < count:
        raise ValueError(f"the solver's path ended after {done} of {count} lams")
    converged = True
    for i, gap in enumerate(gaps.tolist()):
        if not gap <= tol:
            gaps[i] = certify(problem, lams[i], coefs[i], intercepts[i]).gap
            converged &= bool(gaps[i] <= tol)
    return Path(lams, coefs, intercepts, gaps, seconds, converged)


@kernel
def _scatter(coefs: Floats, columns: Ints, out: Floats) -> None:
    """Zeros are skipped, so that their pages stay untouched."""
    for row in range(len(coefs)):
        for q, j in enumerate(columns):
            for k in range(coefs.shape[2]):
                if coefs[row, q, k] != 0:
                    out[row, j, k] = coefs[row, q, k]


def _warn(solver: Solver, problem: Problem, gap: float, tol: float) -> None:
    measure = "gap" if problem.convex else "stationarity residual"
    message = f"{solver.name} stopped at a {measure} of {gap:.1e}, above the tolerance of {tol:.1e}"
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
