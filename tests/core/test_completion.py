"""Large matrix completion: the low-rank method, and the nuclear norm's shortcuts in the certificate."""

import numpy as np
import pytest
from gapbench.problems import NuclearNorm, Problem, Squared, certify
from gapbench.problems.data import generate
from gapbench.problems.penalties import nuclear
from gapbench.solvers import ConvergenceWarning, solve, solve_path
from gapbench.solvers.structured import fallback


def incomplete(n, p, observed=0.5):
    return generate(n=n, p=p, response="completion", observed=observed).y


def assert_is_a_fixed_point_of_soft_impute(Y, lam, coef):
    left, values, right = np.linalg.svd(np.where(np.isnan(Y), coef, Y), full_matrices=False)
    np.testing.assert_allclose(coef, (left * (values - len(Y) * lam).clip(0)) @ right, atol=1e-5)


@pytest.mark.parametrize("shape", [(130, 100), (100, 130)])
def test_the_low_rank_method_alone_is_optimal_singly_from_a_start_and_along_a_path(shape, monkeypatch):
    monkeypatch.setattr(fallback, "FISTA", None)
    Y = incomplete(*shape)
    Y[5], Y[:, 7] = np.nan, np.nan
    problem = Problem.completion(Y)
    lams = problem.lambda_max() * np.array([1.5, 1, 0.9, 0.3, 0.15, 0.03])  # the last has a high rank
    path = solve_path(problem, lams, tol=1e-9)
    assert path.converged and path.route == "low rank"
    for lam, coef in zip(lams, path.coefs, strict=True):
        assert_is_a_fixed_point_of_soft_impute(Y, lam, coef)
    for start in None, (path.coefs[2], 0.0):
        assert_is_a_fixed_point_of_soft_impute(
            Y, lams[3], solve(problem, lams[3], tol=1e-9, start=start).coef
        )


@pytest.mark.parametrize("share", [0, 0.5])
def test_an_offset_and_any_mask_pass_the_dense_certificate(share):
    rng = np.random.default_rng(0)
    y, offset = np.asfortranarray(np.outer(*rng.normal(size=(2, 100)))), np.ones((100, 100)).cumsum(axis=0)
    loss = Squared(rng.random(y.shape) < share)
    problem = Problem(np.eye(100), y + offset, loss, NuclearNorm(), False, offset=offset)
    fit = solve(problem, 0.1)
    assert fit.converged and fit.gap == pytest.approx(
        certify(problem, 0.1, fit.coef).gap, rel=0.02, abs=1e-13
    )


def test_weighted_rows_reach_fistas_optimum():
    Y = incomplete(100, 100)
    loss, weights = Squared(~np.isnan(Y)), np.arange(100) % 4
    problem = Problem(np.eye(100), np.nan_to_num(Y), loss, NuclearNorm(), False, weights)
    lam = 0.3 * problem.lambda_max()
    ours, plain = solve(problem, lam, tol=1e-8), solve(problem, lam, "fista", tol=1e-8, restart=True)
    assert ours.route == "low rank"
    assert problem.objective(lam, ours.coef) == pytest.approx(problem.objective(lam, plain.coef), rel=1e-7)


@pytest.mark.parametrize("shape", [(60, 50), (150, 120)])
@pytest.mark.parametrize("ratio", [0.5, 0.01])
@pytest.mark.parametrize("warm", [False, True])
def test_a_completion_cut_short_is_no_worse_than_zero(shape, ratio, warm):
    problem = Problem.completion(incomplete(*shape, observed=0.05))
    lam = ratio * problem.lambda_max()
    with pytest.warns(ConvergenceWarning):
        fit = solve(problem, lam, start=(np.zeros(shape), 0.0) if warm else None, max_seconds=0)
    assert problem.objective(lam, fit.coef) <= problem.objective(lam, np.zeros(shape))


@pytest.mark.parametrize("rank", [0, 3, 15, 16, 40, 150])
@pytest.mark.parametrize("noise", [0, 1e-13, 1e-9])
def test_the_sketched_norm_is_the_sum_of_the_singular_values(rank, noise):
    rng = np.random.default_rng(rank)
    matrix = rng.normal(size=(150, rank)) @ rng.normal(size=(rank, 170)) + noise * rng.normal(size=(150, 170))
    assert nuclear.NuclearTerm().value(matrix, 1.0) == pytest.approx(np.linalg.norm(matrix, "nuc"), rel=2e-12)


@pytest.mark.parametrize("spread", [0, 1e-9, 1e-6, 0.5])
def test_the_dual_norm_finds_the_top_of_a_cluster(spread, monkeypatch):
    monkeypatch.setattr(nuclear, "LANCZOS_FROM", 100)
    rng = np.random.default_rng(0)
    values = np.append(1 - spread * np.linspace(0, 1, 30), rng.uniform(0, 0.99, 90))
    matrix = (
        np.linalg.qr(rng.normal(size=(140, 120)))[0] * values @ np.linalg.qr(rng.normal(size=(120, 120)))[0]
    )
    assert nuclear.NuclearTerm().dual_norm(matrix) == pytest.approx(1, abs=1e-12)
    assert nuclear.NuclearTerm().dual_norm(0 * matrix) == 0


def test_the_certificate_decomposes_each_matrix_once(monkeypatch):
    problem, calls = Problem.completion(incomplete(12, 9)), []
    for name in "svd", "eigvalsh":
        real = getattr(np.linalg, name)
        monkeypatch.setattr(np.linalg, name, lambda *a, f=real, **k: calls.append(f.__name__) or f(*a, **k))
    certify(problem, 0.1, np.ones((12, 9)))
    assert sorted(calls) == ["eigvalsh", "svd"]
