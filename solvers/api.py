"""`solve` and `solve_path`."""

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike

from ..problems import Problem, SparseCompletion
from ..problems.arrays import Floats, as_finite, as_number
from .catalog import find_solver
from .collecting import collect
from .conditioning import orthogonalised
from .deadline import TimeLimit, out_of_time
from .driver import along, drive, rungs
from .interface import Solver, Start, Stretch, Unsupported
from .results import Fit, Path

MAX_SECONDS = 600.0
TIGHTENINGS = 1e2, 1e2, 1e3  # of what a built-in solver is asked for, each time that its path falls short
MAX_PATH_ENTRIES = 2**31  # 16 GiB of coefficients


class ConvergenceWarning(UserWarning):
    """A solve ended above its tolerance."""


def solve(
    problem: Problem | SparseCompletion,
    lam: float,
    solver: str | Solver = "auto",
    tol: float = 1e-6,
    start: Start = None,
    max_seconds: float = MAX_SECONDS,
    **parameters: object,
) -> Fit:
    """Minimise until primal − dual is within `tol` of the null model's objective, and √tol of the answer's own.

    `parameters` go to the solver.
    """
    lam, tol = as_number(lam, "lam"), as_number(tol, "tol")
    chosen = _choose(solver, problem, parameters)
    with TimeLimit(as_number(max_seconds, "max_seconds")):
        path = _path(chosen, problem, np.array([lam]), tol, start, start is None and not chosen.outside)
    intercept = path.intercepts[0] if path.intercepts.ndim > 1 else float(path.intercepts[0])
    fit = Fit(path.coefs[0], intercept, float(path.gaps[0]), path.converged).via(path.route)
    if path.duals:
        fit.dual = path.duals[0]
    if not fit.converged:
        _warn(chosen, problem.convex, path, tol)
    return fit


def solve_path(
    problem: Problem | SparseCompletion,
    lams: ArrayLike | None = None,
    solver: str | Solver = "auto",
    tol: float = 1e-6,
    warm_start: bool = True,
    max_seconds: float = MAX_SECONDS,
    **parameters: object,
) -> Path:
    """Solve at each of `lams` (by default `lambda_grid(problem)`), largest first; rows keep the given order."""
    lams = lambda_grid(problem) if lams is None else np.array(as_finite(lams, "lams"))
    if lams.ndim != 1 or not len(lams):
        raise ValueError(f"lams must be a list of at least one number, not shape {lams.shape}")
    if isinstance(problem, Problem) and len(lams) * math.prod(problem.coef_shape) > MAX_PATH_ENTRIES:
        raise ValueError(
            f"a path may hold {MAX_PATH_ENTRIES:,} coefficients; use fewer than {len(lams)} lams"
        )
    tol, chosen = as_number(tol, "tol"), _choose(solver, problem, parameters)
    order = np.argsort(-lams, kind="stable") if np.count_nonzero(lams[1:] > lams[:-1]) else None
    falling = lams if order is None else lams[order]
    as_number(falling[-1], "each of lams")
    with TimeLimit(as_number(max_seconds, "max_seconds")):
        path = _path(chosen, problem, falling, tol, None, warm_start)
    if not path.converged:
        _warn(chosen, problem.convex, path, tol)
    if order is None:
        return path
    places = order.argsort()
    rows = path.coefs[places], path.intercepts[places], path.gaps[places], path.seconds[places]
    reordered = Path(lams, *rows, path.converged).via(path.route)
    reordered.duals = path.duals and [path.duals[place] for place in places]
    return reordered


def lambda_grid(problem: Problem | SparseCompletion, count: int = 100, ratio: float = 0.01) -> Floats:
    """`count` values, evenly spaced in logarithm, from λmax down to `ratio`·λmax."""
    as_number(count, "count", low=1)
    return problem.lambda_max() * as_number(ratio, "ratio", high=1) ** np.linspace(0, 1, count)


def require_problem(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a Problem(X, y), not {type(problem).__name__}")


def _choose(
    solver: str | Solver, problem: Problem | SparseCompletion, parameters: dict[str, object]
) -> Solver:
    if isinstance(problem, SparseCompletion):
        if solver not in ("auto", auto := find_solver("auto")) or parameters:
            raise Unsupported(
                "only auto, with no parameters, solves a sparse completion, as the other solvers need a dense β; "
                "for them, give Problem.completion a dense Y with NaN"
            )
        return auto
    require_problem(problem)
    chosen = solver if isinstance(solver, Solver) else find_solver(solver)
    if reason := chosen.missing() or chosen.refusal(problem):
        raise Unsupported(f"{chosen.name} cannot solve this problem: {reason}")
    return chosen.configured(**parameters) if parameters else chosen


def _is_ours(solver: Solver) -> bool:
    return not solver.outside and solver.function.__module__.startswith(f"{__package__}.")


def _path(
    solver: Solver, problem: Problem | SparseCompletion, lams: Floats, tol: float, start: Start, warm: bool
) -> Path:
    """Answers for decreasing `lams`. A solver's own path routine is used only if it may be `warm`."""
    if isinstance(problem, SparseCompletion):
        from .structured.completion import sparse_path

        return sparse_path(problem, lams, tol, start, warm)
    easier = orthogonalised(problem, float(lams[0])) if _is_ours(solver) else None
    if easier is None:
        return _path_as_given(solver, problem, lams, tol, start, warm)
    path = _path_as_given(solver, easier.problem, lams, tol / 4, easier.start(start, problem), warm)
    stretch = Stretch(*easier.restored(path.coefs, path.intercepts), route=path.route)
    restored = collect(problem, lams, tol, iter([stretch]), trusted=False)[0]
    return restored._replace(seconds=path.seconds).via(path.route)


def _path_as_given(
    solver: Solver, problem: Problem, lams: Floats, tol: float, start: Start, warm: bool
) -> Path:
    if warm and solver.path_function:
        return _own_path(solver, problem, lams, tol)
    stretches = along(
        lams, lambda lam, last: drive(solver, problem, lam, tol, last if warm and last else start)
    )
    return collect(problem, lams, tol, stretches, trusted=True)[0]


def _own_path(solver: Solver, problem: Problem, lams: Floats, tol: float) -> Path:
    """Run a solver's path routine, tightening what it is asked for until the certificate passes."""
    ours = _is_ours(solver)
    ladder = [tol] if ours else rungs(solver, tol)
    best = None
    for attempt, rung in enumerate(ladder):
        path, needed = collect(problem, lams, tol, solver.stretches(problem, lams, rung), trusted=ours)
        if path.converged:
            return path
        if best is None or path.gaps.max() < best.gaps.max():
            best = path
        if out_of_time():
            break
        if ours and attempt < len(TIGHTENINGS):
            ladder.append(min(rung / TIGHTENINGS[attempt], needed / 2))
    assert best is not None
    return best


def _warn(solver: Solver, convex: bool, path: Path, tol: float) -> None:
    measure, gap = "gap" if convex else "stationarity residual", float(path.gaps.max())
    shortfall = f"above the tolerance of {tol:.1e}"
    if gap <= tol:
        shortfall = f"which is not yet small beside {'the objective' if convex else 'λ'} itself"
    message = f"{solver.name} stopped at a {measure} of {gap:.1e}, {shortfall}"
    warnings.warn(f"{message}: {path.cause}" if path.cause else message, ConvergenceWarning, stacklevel=3)
