"""`cross_validate`."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ...problems import NuclearNorm, Problem, SparseCompletion
from ...problems.plain_design import is_identity
from ..api import MAX_SECONDS, lambda_grid, require_problem, solve_path
from ..interface import Solver
from ..results import Path
from .folds import Splitting, folds_of
from .result import CrossValidation
from .scoring import Scoring
from .standardising import Scaled
from .threads import fold_threads

# Where glmnet's grid ends, as a share of λmax. With more rows than columns the best λ is often far down.
TALL_RATIO, WIDE_RATIO = 1e-4, 1e-2


def cross_validate(
    problem: Problem,
    lams: ArrayLike | int | None = None,
    cv: Splitting = 10,
    *,
    standardize: bool = False,
    seed: int = 0,
    solver: str | Solver = "auto",
    tol: float = 1e-6,
    max_seconds: float = MAX_SECONDS,
) -> CrossValidation:
    """The held-out deviance at each of `lams`, which may be a count for `lambda_grid`, and the path on all rows.

    `cv` is a count of folds, which `seed` shuffles and which are stratified by class or event; a fold label for each
    row; a scikit-learn splitter; or (train, test) pairs of rows. With `standardize`, each fit penalises columns that
    are scaled to unit variance on its own training rows, and answers in the columns' original units. `solver`, `tol`
    and `max_seconds` apply to each path.
    """
    _check(problem)
    folds, by_auto = folds_of(problem, cv, seed), solver == "auto"
    scoring = Scoring(problem, folds, standardize, by_auto)
    if lams is None or isinstance(lams, int | np.integer):
        ratio = TALL_RATIO if problem.n_samples > problem.n_features else WIDE_RATIO
        lams = lambda_grid(scoring.whole().problem, 100 if lams is None else int(lams), ratio)

    def fit(scaled: Scaled) -> Path:
        path = solve_path(scaled.problem, lams, solver, tol, max_seconds=max_seconds)
        return scaled.in_original_units(path)

    # Other solvers may not be safe on threads. The whole path comes last, so that the folds can use its memory.
    with fold_threads(problem.centred.design.pass_cost if by_auto else 0) as pool:
        score = partial(scoring.fold, fit=fit)
        scores = (pool.map if pool else map)(score, range(len(folds)))
        pending = pool.submit(lambda: fit(scoring.whole())) if pool else None
        deviances, converged = zip(*scores, strict=True)
        path = pending.result() if pending else fit(scoring.whole())
    held_out = np.array([scoring.weights[fold.test].sum() for fold in folds])
    return CrossValidation.of(path, np.array(deviances), held_out, all(converged))


def _check(problem: Problem) -> None:
    if not (is_completion := isinstance(problem, SparseCompletion)):
        require_problem(problem)
        is_completion = isinstance(problem.penalty, NuclearNorm) and is_identity(problem.stored)
    if is_completion:
        raise ValueError("a completion cannot be cross-validated by rows: nothing predicts a held-out row")
