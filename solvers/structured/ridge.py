"""Ridge regression: the choice of a method, and the direct one, which factors the Gram matrix of X's smaller side."""

import math
from collections.abc import Callable, Generator, Iterator
from functools import partial

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.penalties.elastic_net import NetTerm
from ..deadline import out_of_time
from ..interface import Iterate, Stretch, Unsupported, solver
from ..stopping import target_gap
from . import subspace
from .lanczos import Lanczos
from .standard_form import StandardForm

MAX_ORDER = 10_000  # of the Gram matrix
EIGEN_FROM = 16  # λs, from which one eigendecomposition beats a Cholesky factor for each
BATCH_ENTRIES = 4_000_000  # of the residuals or coefficients of the λs that are solved together
REFINEMENTS = 10
ITERATIVE_PASSES = 300  # over a sparse X, in which an iterative method would typically finish one λ
STEPS_PER_PASS = 6  # of Lanczos's, in the time that the factoring takes for each pass that it is reckoned at
BLAS_SPEEDUP = 320  # of a dense Gram matrix over a sparse one, for each product of two entries
LANCZOS_ENTRIES = 2 * 10**8  # of its vectors, 1.6 GB
FEWEST_STEPS, AMPLE_STEPS = 50, 2000  # with room for fewer it is not tried; so many nearly always suffice

Inverse = Callable[[Floats], Floats]  # of the Gram matrix + λI, with a λ for each column of the argument


def refusal(problem: Problem) -> str | None:
    term = problem.term
    if (
        not (problem.fit.least_squares and isinstance(term, NetTerm))
        or term.units.l1
        or term.units.positive.any()
    ):
        return "it is for least squares with ElasticNet(0) and no constraint"
    if min(problem.n_samples, problem.n_features) > MAX_ORDER and _lanczos_steps(problem, 1) < AMPLE_STEPS:
        return f"it factors a dense matrix, so X may not have over {MAX_ORDER:,} of both rows and columns"
    return None


def suits(problem: Problem, lams: Floats) -> bool:
    """Whether this method is likely the fastest. On a large sparse X, iterations cost less than a dense factor."""
    if not problem.term.smooth_dual or refusal(problem) or not lams[-1] > 0:
        return False
    order = min(problem.n_samples, problem.n_features)
    if isinstance(problem.X, np.ndarray) or order <= 500 or _lanczos_steps(problem, len(lams)):
        return True
    return _factoring_cost(order, len(lams)) < ITERATIVE_PASSES * len(lams) * problem.centred.design.pass_cost


def _factoring_cost(order: int, lam_count: int) -> float:
    return order**3 / 30 * min(lam_count, EIGEN_FROM)


def _lanczos_steps(problem: Problem, lam_count: int) -> int:
    """How many to try on a wide sparse X, before a factor would have been cheaper."""
    X, n = problem.X, problem.n_samples
    if isinstance(X, np.ndarray) or n >= problem.n_features or problem.fit.tasks > 1:
        return 0
    steps = LANCZOS_ENTRIES // n
    if n <= MAX_ORDER:
        counts = np.diff(X.indptr).astype(float)
        gram_passes = min(float(counts @ counts), n * n * len(counts) / BLAS_SPEEDUP) / (X.nnz + 1)
        factor_passes = _factoring_cost(n, lam_count) / problem.centred.design.pass_cost
        steps = min(steps, int(STEPS_PER_PASS * (gram_passes + factor_passes)))
    return steps if steps >= FEWEST_STEPS else 0


def _by_cholesky(gram: Floats, lam: float) -> Inverse:
    from scipy.linalg import lapack

    for damping in 0.0, 1e-14, 1e-11, 1e-8:  # if λ is lost in the Gram matrix's rounding
        system = gram.copy()
        np.fill_diagonal(system, gram.diagonal() + lam + damping * gram.diagonal().max())
        factor, failed = lapack.dpotrf(system.T, lower=True, clean=False, overwrite_a=True)
        if not failed:
            break
    else:
        raise Unsupported("rounding has left the Gram matrix indefinite")
    return lambda right: np.asarray(lapack.dpotrs(factor, right, lower=True)[0])


def _by_eigenvectors(values: Floats, vectors: Floats, lams: Floats) -> Inverse:
    shifted = values.clip(0.0)[:, None] + lams
    return lambda right: vectors @ ((vectors.T @ right) / shifted)


def _unrefined(
    form: StandardForm, gram: Floats, inverse: Inverse, lams: Floats, tol: float
) -> Stretch | None:
    """The answers if the Gram matrix alone shows them good enough, which spares two products of X with them all."""
    if form.problem.fit.tasks > 1 or len(form.free):
        return None
    z = inverse(form.right)
    unit = math.sqrt(form.problem.scale)
    residuals = (form.right - gram @ z - lams * z) / unit
    squares = np.einsum("ij,ij->j", residuals, gram @ residuals if form.is_wide else residuals)
    x, objectives = form.rmatvec(z) if form.is_wide else z, form.objectives(lams, form.right[:, 0] @ z)
    return form.checked(lams, x, unit * np.sqrt(np.abs(squares)), objectives, tol)


def _refined(
    form: StandardForm, inverse: Inverse, lams: Floats, tol: float, rounds: int = REFINEMENTS
) -> tuple[Stretch, bool]:
    """The answers at these λ, and whether they are all good enough."""
    problem, tasks = form.problem, form.problem.fit.tasks
    b, lam = np.tile(form.b, len(lams)), lams.repeat(tasks)
    x, alpha = np.zeros((problem.n_features, len(lam))), np.zeros(b.shape)
    residual, descent, worst = b, x if form.is_wide else np.tile(form.right, len(lams)), np.inf
    for _ in range(rounds):
        if form.is_wide:
            step = inverse(residual - lam * alpha)
            x += form.rmatvec(step)
            alpha += step
        else:
            x += inverse(descent)
        residual = b - form.matvec(x)
        descent = form.rmatvec(residual)
        descent -= lam * x
        objectives = (_squares(residual, tasks) + lams * _squares(x, tasks)) / 2
        gaps = _squares(form.in_gap_units(lam, descent), tasks)
        former, worst = worst, float((gaps - form.targets(tol, objectives)).max())
        if not 0 < worst < former / 2:
            break
    return form.stretch(x, gaps, objectives), worst <= 0


def _squares(vectors: Floats, tasks: int) -> Floats:
    """The squared norm for each λ."""
    squares: Floats = np.einsum("ij,ij->j", vectors, vectors).reshape(-1, tasks).sum(axis=1)
    return squares


def stretches(problem: Problem, lams: Floats, tol: float) -> Iterator[Stretch]:
    if not lams[-1] > 0:
        raise Unsupported("ridge needs λ > 0")
    form = StandardForm(problem)
    size = max(BATCH_ENTRIES // (max(form.X.shape) * problem.fit.tasks), 1)
    batches = [lams[first : first + size] for first in range(0, len(lams), size)]
    if steps := _lanczos_steps(problem, len(lams)):
        batches = yield from _by_lanczos(form, batches, tol, steps)
    elif stretch := subspace.solved(form, lams, tol):
        yield stretch
        return
    if batches:
        yield from _by_factors(form, batches, tol)


def _by_lanczos(
    form: StandardForm, batches: list[Floats], tol: float, steps: int
) -> Generator[Stretch, None, list[Floats]]:
    """Returns the batches that it leaves to a factor."""

    def target(objective: float) -> float:
        """With room for the rounding that the recurrence does not see."""
        return form.problem.scale * target_gap(tol, objective, form.problem.scale, 0.0) / 2

    lanczos = Lanczos(form, batches[-1][-1], target, steps)
    for done, batch in enumerate(batches):
        stretch, passed = _refined(form, partial(lanczos.solutions, batch), batch, tol, rounds=1)
        if not (passed or out_of_time() or form.problem.n_samples > MAX_ORDER):
            return batches[done:]
        yield stretch._replace(route="ridge by Lanczos")
    return []


def _by_factors(form: StandardForm, batches: list[Floats], tol: float) -> Iterator[Stretch]:
    problem, gram = form.problem, form.gram()
    spectrum = np.linalg.eigh(gram) if sum(map(len, batches)) >= EIGEN_FROM else None
    for batch in batches:
        if spectrum:
            inverse = _by_eigenvectors(spectrum[0], spectrum[1], batch.repeat(problem.fit.tasks))
            if unrefined := _unrefined(form, gram, inverse, batch, tol):
                yield unrefined
                continue
            stretch, passed = _refined(form, inverse, batch, tol)
            if passed or out_of_time():
                yield stretch
                continue
        # Unlike the eigenvectors, a Cholesky factor keeps its digits when the columns differ widely in size.
        for lam in batch:
            yield _refined(form, _by_cholesky(gram, lam), np.array([lam]), tol)[0]


@solver(supports=refusal, path_function=stretches)
def ridge(problem: Problem, lam: float, tol: float) -> Iterator[Iterate]:
    """A factor of the Gram matrix on the smaller side of X, or a Krylov method where that is cheaper."""
    stretch = next(stretches(problem, np.array([lam]), tol))
    yield Iterate(stretch.coefs[0], stretch.intercepts[0], route=stretch.route)
