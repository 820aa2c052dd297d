"""Completion from a sparse matrix, against dense decompositions and CVXPY."""

import tracemalloc
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest
from gapbench.harness import race
from gapbench.problems import LowRank, Problem, certify, spectral_norm
from gapbench.problems.spectral_norm import spectral_norm_bound
from gapbench.solvers import ConvergenceWarning, Unsupported, cross_validate, lambda_grid, solve, solve_path
from gapbench.solvers.compile_clock import COMPILE_CLOCK
from gapbench.solvers.structured import completion
from gapbench.solvers.structured.low_rank import LowRankMethod
from scipy import sparse


def observed(n, p, share=0.4, rank=3, noise=0.3):
    rng = np.random.default_rng(0)
    Y = sparse.random_array((n, p), density=share, rng=rng)
    truth = LowRank(rng.normal(size=(n, rank)), rng.normal(size=(p, rank)))
    Y.data = truth.predict(*Y.coords) + noise * rng.normal(size=Y.nnz)
    return Y


def with_nan(Y):
    dense = np.full(Y.shape, np.nan)
    dense[Y.coords] = Y.data
    return dense


def test_the_optimum_is_cvxpys():
    Y = observed(9, 7, 0.6)
    problem, B = Problem.completion(Y), cp.Variable(Y.shape)
    lam = 0.2 * problem.lambda_max()
    objective = cp.sum_squares(B[Y.coords] - Y.data) / (2 * 9) + lam * cp.normNuc(B)
    best = cp.Problem(cp.Minimize(objective)).solve("CLARABEL")
    assert problem.objective(lam, solve(problem, lam, tol=1e-9).coef) == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("shape", [(70, 50), (40, 90), (30, 2), (1, 20), (20, 1), (1, 1)])
@pytest.mark.parametrize("warm", [True, False])
def test_a_path_passes_the_dense_certificate(shape, warm):
    Y = observed(*shape, share=0.6)
    problem, dense = Problem.completion(Y), Problem.completion(with_nan(Y))
    assert problem.lambda_max() == pytest.approx(dense.lambda_max(), rel=1e-11)
    lams = problem.lambda_max() * np.array([0.3, 1.5, 0.02, 1, 0.95])
    path = solve_path(problem, lams, tol=1e-8, warm_start=warm)
    assert path.converged and path.route == "low rank" and path.coefs[1].rank == path.coefs[3].rank == 0
    for lam, coef, gap in zip(lams, path.coefs, path.gaps, strict=True):
        assert certify(dense, lam, coef.toarray()).gap <= gap + 1e-14 <= 1e-8
        assert certify(problem, lam, coef).gap == gap


@pytest.mark.parametrize("error", [0, 1e-7, 1e-4, 1e-2, 1])
@pytest.mark.parametrize("rank", [0, 2, None])
def test_the_certificate_is_within_a_hundredth_of_the_dense_one_and_errs_on_the_safe_side(error, rank):
    Y, rng = observed(80, 60), np.random.default_rng(1)
    problem, dense = Problem.completion(Y), Problem.completion(with_nan(Y))
    lam = 0.15 * problem.lambda_max()
    best = solve(problem, lam, tol=1e-10).coef
    coef = LowRank(
        *((part + error * rng.normal(size=part.shape))[:, :rank] for part in (best.left, best.right))
    )
    found, exact = certify(problem, lam, coef), certify(dense, lam, coef)
    assert found.gap == pytest.approx(exact.gap, rel=0.01, abs=1e-14)
    assert found.kkt >= exact.kkt - 1e-13 and found.dual <= dense.objective(lam, best)
    assert (found.primal, found.scale) == pytest.approx((exact.primal, exact.scale), rel=1e-12)
    assert found.kkt == pytest.approx(exact.kkt, abs=0.011 * (lam + exact.kkt))
    assert problem.objective(lam, coef) == found.primal


@pytest.mark.parametrize("spread", [0, 1e-9, 1e-4, 0.5])
@pytest.mark.parametrize("hint", ["none", "top", "all but the first", "random"])
@pytest.mark.parametrize("steps", [5, 2000])
def test_the_norm_is_bounded_from_above_whatever_the_hint_and_however_few_the_steps(
    spread, hint, steps, monkeypatch
):
    monkeypatch.setattr(spectral_norm, "MAX_STEPS", steps)
    rng = np.random.default_rng(0)
    values = np.append(1 - spread * np.linspace(0, 1, 6), rng.uniform(0, 0.95, 54))
    U, V, other = (np.linalg.qr(rng.normal(size=(size, 60)))[0] for size in (70, 60, 60))
    top = {"none": None, "top": V[:, :6], "all but the first": V[:, 1:6], "random": other[:, :6]}[hint]
    bound = spectral_norm_bound(sparse.csr_array(U * values @ V.T), top)
    assert 1 - 1e-14 <= bound <= (1 + 1e-11 if steps > 5 else np.inf)


def test_memory_follows_the_observed_entries():
    Y = observed(4000, 4000, 0.01, rank=2, noise=0.1)
    solve(Problem.completion(observed(60, 60)), 0.1)  # compiles
    tracemalloc.start()
    problem = Problem.completion(Y)
    fit = solve(problem, 0.3 * problem.lambda_max())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.converged and fit.coef.rank == 2 and peak < 120 * Y.nnz


@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "lil", "dok"])
def test_stored_zeros_are_observed_and_empty_rows_are_zero(layout):
    Y = sparse.coo_matrix(([0, 4, 4, 4], ([0, 0, 2, 2], [0, 1, 0, 1])), shape=(4, 3))
    coef = solve(Problem.completion(Y.asformat(layout)), 0.05, tol=1e-10).coef
    expected = solve(Problem.completion(with_nan(Y)), 0.05, tol=1e-10).coef
    np.testing.assert_allclose(coef, expected, atol=1e-4)
    np.testing.assert_allclose(coef.predict([1, 3, 0], [0, 1, 2]), 0, atol=1e-12)


@pytest.mark.parametrize("size", [0, 1e-130, 1e130])
def test_the_size_of_the_entries_does_not_matter(size):
    problem = Problem.completion(observed(40, 30) * size)
    assert solve(problem, 0.2 * problem.lambda_max() or 1.0).converged


def test_a_few_entries_at_a_small_lambda_converge():
    problem = Problem.completion(observed(9, 30, 0.2))
    assert solve(problem, 1e-3 * problem.lambda_max()).converged


def test_a_start_at_the_answer_is_kept():
    problem = Problem.completion(observed(70, 50))
    lam = 0.2 * problem.lambda_max()
    fit = solve(problem, lam, tol=1e-11)
    assert solve(problem, lam, start=fit[:2], max_seconds=0).converged


def test_running_out_of_time_or_rank_warns_and_is_no_worse_than_zero(monkeypatch):
    problem = Problem.completion(observed(70, 50))
    lams = lambda_grid(problem, 5)
    with pytest.warns(ConvergenceWarning):
        fit = solve(problem, lams[-1], max_seconds=0)
    assert problem.objective(lams[-1], fit.coef) <= problem.scale
    monkeypatch.setattr(completion, "MAX_FACTOR_ENTRIES", 120 * 8)
    with pytest.warns(ConvergenceWarning, match="the rank reached 8"):
        path = solve_path(problem, lams)
    assert not path.converged and path.gaps[1] <= 1e-6 and path.gaps[-1] == np.inf


def test_a_solve_leaves_time_for_its_closing_certificate(monkeypatch):
    clock = SimpleNamespace(seconds=0)

    def taking(seconds, function):
        def timed(*arguments):
            clock.seconds += seconds
            return function(*arguments)

        return timed

    monkeypatch.setattr(type(COMPILE_CLOCK), "now", lambda _: clock.seconds)
    monkeypatch.setattr(LowRankMethod, "_step", taking(1, LowRankMethod._step))
    monkeypatch.setattr(completion, "certify", taking(9, certify))
    problem = Problem.completion(observed(70, 50))
    with pytest.warns(ConvergenceWarning):
        solve(problem, 0.01 * problem.lambda_max(), tol=1e-12, max_seconds=30)
    assert clock.seconds == 30


def entries(values, rows=(0, 1), columns=(1, 2), shape=(3, 3)):
    return sparse.coo_array((values, (rows, columns)), shape=shape)


@pytest.mark.parametrize(
    ("Y", "message"),
    [
        (entries([1, np.nan]), "NaN or infinity at row 1, column 2"),
        (entries([np.inf, 1]), "NaN or infinity at row 0, column 1"),
        (entries([1, 2], (1, 1), (2, 2)), "more than one entry at row 1, column 2"),
        (sparse.csr_array(([1, 2], [1, 1], [0, 2]), shape=(1, 3)), "more than one entry at row 0, column 1"),
        (entries([1j, 2]), "real numbers"),
        (entries([1e200, 2]), "too large"),
        (entries([1, 2], shape=(10**10, 10**10)), "rows and columns in all"),
        (sparse.csr_array((3, 3)), "at least one observed entry"),
        (sparse.coo_array(np.ones(3)), "must be a matrix"),
        (sparse.eye_array(3), "pads with zeros"),
    ],
)
def test_bad_entries_are_refused(Y, message):
    with pytest.raises(ValueError, match=message):
        Problem.completion(Y)


def test_what_needs_a_dense_answer_is_refused():
    problem = Problem.completion(entries([1, 2]))
    for arguments in {"solver": "fista"}, {"scan": "exact"}:
        with pytest.raises(Unsupported, match="only auto"):
            solve(problem, 0.1, **arguments)
    with pytest.raises(Unsupported, match="λ > 0"):
        solve(problem, 0)
    with pytest.raises(ValueError, match="cannot be cross-validated"):
        cross_validate(problem)
    with pytest.raises(ValueError, match="cannot take a sparse completion"):
        race(problem, ["auto"], progress=False)
    with pytest.raises(ValueError, match="must be a LowRank"):
        certify(problem, 0.1, np.zeros((3, 3)))
    with pytest.raises(ValueError, match="must have shape"):
        certify(problem, 0.1, LowRank.zeros((3, 4)))
    assert certify(problem, 0.1, LowRank([[1], [1], [np.nan]], np.ones((3, 1)))).gap == np.inf


def test_factors_behave_as_their_product():
    rng = np.random.default_rng(0)
    matrix = LowRank(rng.normal(size=(6, 5)), rng.normal(size=(4, 5)))
    rows, columns, (U, values, Vt) = np.array([[0], [-1]]), [3, 0, 3], matrix.svd()
    np.testing.assert_allclose(matrix.predict(rows, columns), matrix.toarray()[rows, columns])
    np.testing.assert_allclose(U * values @ Vt, matrix.left @ matrix.right.T)
    np.testing.assert_allclose(values, np.linalg.svdvals(matrix))
    for bad, message in (6, "the matrix has 6 rows"), (0.5, "must be integers"):
        with pytest.raises(ValueError, match=message):
            matrix.predict(bad, 0)
    with pytest.raises(ValueError, match="predict those"):
        LowRank.zeros((10**5, 10**5)).toarray()
