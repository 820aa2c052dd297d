"""The methods that `auto` has for least squares with the fused lasso and the nuclear norm."""

import itertools

import numpy as np
import pytest
from gapbench.problems import FusedLasso, NuclearNorm, Problem, SquareRoot, certify
from gapbench.problems.data import generate
from gapbench.solvers import find_solver, lambda_grid, solve, solve_path
from gapbench.solvers.structured import fallback, runs
from oracles import optimum
from scipy import sparse


def fused(l1_ratio, layout=np.asarray, intercept=True):
    """Wide, with a constant column, a duplicate one and rows of zero weight."""
    data = generate("ar1", n=30, p=90, truth="piecewise", support=20)
    X, weights = data.X + 2, np.arange(30) % 4
    X[:, 7], X[:, 41] = 3.0, X[:, 40]
    return Problem(
        layout(X), data.y, penalty=FusedLasso(l1_ratio), intercept=intercept, sample_weight=weights
    )


def nuclear(n, p):
    data = generate("ar1", n=n, p=p, tasks=5, truth="low_rank", correlation=0.9)
    return Problem(data.X + 2, data.y, penalty=NuclearNorm(), sample_weight=np.arange(n) % 4)


def completion():
    return Problem.completion(generate(n=12, p=9, response="completion", observed=0.6).y)


@pytest.fixture
def without_fista(monkeypatch):
    """FISTA would finish the work of a broken method, and hide it."""
    monkeypatch.setattr(fallback, "FISTA", None)


@pytest.mark.usefixtures("without_fista")
@pytest.mark.parametrize(
    "problem",
    [
        *(fused(l1_ratio) for l1_ratio in (0, 0.4, 1)),
        fused(0.4, sparse.csc_array),
        fused(0, intercept=False),
        Problem(np.eye(5, 120), np.array([1.0, -2, 0, 3, 2]), penalty=FusedLasso(0), intercept=False),
        nuclear(40, 10),
        nuclear(8, 14),
    ],
    ids=repr,
)
def test_the_method_alone_reaches_cvxpys_optimum_singly_and_along_a_path(problem):
    lams = lambda_grid(problem, 8, 1e-3)
    path, fit = solve_path(problem, lams, tol=1e-8), solve(problem, lams[-1], tol=1e-8)
    best = pytest.approx(optimum(problem, lams[-1]), abs=1e-6)
    assert path.converged and fit.converged
    assert problem.objective(lams[-1], fit.coef, fit.intercept) == best
    assert problem.objective(lams[-1], path.coefs[-1], path.intercepts[-1]) == best


@pytest.mark.usefixtures("without_fista")
def test_splitting_alone_completes_a_matrix_as_ista_does():
    problem = completion()
    lam = 0.1 * problem.lambda_max()
    expected = solve(problem, lam, "ista", tol=1e-10).coef
    np.testing.assert_allclose(solve(problem, lam, tol=1e-10).coef, expected, atol=1e-5)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
def test_denoising_takes_one_step(layout):
    signal = np.repeat([0.0, 2.0, -1.0], 10) + np.random.default_rng(0).normal(size=30)
    problem = Problem(layout(np.eye(30)), signal, penalty=FusedLasso(0.2), intercept=False)
    first = next(find_solver("auto").iterates(problem, 0.02, 1e-6))
    assert problem.objective(0.02, *first[:2]) == pytest.approx(optimum(problem, 0.02), abs=1e-7)


@pytest.mark.parametrize("problem", [fused(0.4), nuclear(40, 10), completion()], ids=repr)
def test_the_first_iterate_from_a_solution_is_one(problem):
    lam = 0.05 * problem.lambda_max()
    start = solve(problem, lam, tol=1e-11)[:2]
    first = next(find_solver("auto").iterates(problem, lam, 1e-6, start))
    assert certify(problem, lam, *first[:2]).gap < 1e-8


def test_fista_takes_over_when_the_runs_are_too_many(monkeypatch):
    monkeypatch.setattr(runs, "STEPS_PER_ROUND", 0.01)
    problem = fused(0.4)
    lam = 0.02 * problem.lambda_max()
    fit = solve(problem, lam, tol=1e-8)
    assert problem.objective(lam, *fit[:2]) == pytest.approx(optimum(problem, lam), abs=1e-6)
    trace = itertools.islice(find_solver("auto").iterates(problem, lam, 1e-6), 50)
    assert (np.diff([iterate.epochs for iterate in trace]) > 0).sum() == 49


def test_level_sets_are_those_of_a_naive_search():
    for signal in np.random.default_rng(0).integers(-3, 4, (50, 12)).astype(float):
        expected = set()
        for level in signal[signal != 0]:
            edges = np.flatnonzero(np.diff(signal / level >= 1, prepend=False, append=False))
            expected |= set(zip(edges[::2], edges[1::2], strict=True))
        assert sorted(map(tuple, runs._level_sets(signal))) == sorted(expected)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("tol", [1e-2, 1e-7])
def test_the_square_root_lassos_own_gap_is_the_certificates(layout, intercept, tol):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 90)) + intercept * np.r_[1e5, 200, np.ones(88)]
    y, weights = X[:, 2:5].sum(axis=1) + rng.normal(size=60), rng.integers(0, 3, 60)
    problem = Problem(layout(X), y, SquareRoot(), intercept=intercept, sample_weight=weights)
    path = solve_path(problem, problem.lambda_max() * np.array([1.2, 0.7, 0.5]), tol=tol)
    for lam, coef, offset, gap in zip(*path[:4], strict=True):
        assert gap == pytest.approx(certify(problem, lam, coef, offset).gap, abs=1e-10)
