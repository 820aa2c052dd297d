import subprocess
import sys

import numpy as np
import pytest
from gapbench.problems import MCP, ElasticNet, GroupLasso, Problem, certify
from gapbench.solvers import solve, solve_path
from gapbench.solvers.textbook.screening import survivors
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import LOSSES, PENALTIES, data, small, solved

seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@seeded
@given(
    st.sampled_from(list(LOSSES)), st.sampled_from(list(PENALTIES)), st.floats(-5, 0.5), st.integers(0, 99)
)
def test_the_gap_never_understates_the_suboptimality(loss, penalty, log_distance, seed):
    problem, (lam, best), rng = small(loss, penalty), solved(loss, penalty), np.random.default_rng(seed)
    fit = solve(problem, lam)
    coef = fit.coef + 10**log_distance * rng.normal(size=fit.coef.shape)
    if penalty in ("positive", "box", "non-negative"):
        coef = problem.term.prox(coef.reshape(len(coef), -1), 0.0, 1.0).reshape(coef.shape)
    intercept = (
        fit.intercept + 10**log_distance * rng.normal(size=np.shape(fit.intercept)) * problem.intercept
    )
    certificate = certify(problem, lam, coef, intercept)
    assert certificate.gap * certificate.scale >= certificate.primal - best - 1e-7


def test_the_lasso_gap_is_the_textbook_one():
    X, y = data("squared")
    coef, lam, n = np.linspace(-0.2, 0.4, X.shape[1]), 0.05, len(y)
    residual = y - X @ coef
    dual_point = residual / max(1, np.abs(X.T @ residual).max() / (n * lam))
    primal = residual @ residual / (2 * n) + lam * np.abs(coef).sum()
    dual = (y @ y - (y - dual_point) @ (y - dual_point)) / (2 * n)
    certificate = certify(Problem(X, y, intercept=False), lam, coef)
    assert certificate.gap == pytest.approx((primal - dual) / (y @ y / (2 * n)))
    assert certificate.kkt == pytest.approx(np.abs(X.T @ residual / n - lam * np.sign(coef)).max())


@pytest.mark.parametrize("loss", ["squared", "logistic", "multinomial", "efron"])
@pytest.mark.parametrize(
    "penalty", ["l1", "weighted", "net", "group", "fused", "variation", "cycle", "nuclear"]
)
def test_lambda_max_is_where_the_penalty_vanishes(loss, penalty):
    problem = small(loss, penalty)
    above, below = (solve(problem, ratio * problem.lambda_max(), tol=1e-9).coef for ratio in (1.01, 0.9))
    assert (
        problem.term.value(above.reshape(8, -1), 1.0) < 1e-5 < problem.term.value(below.reshape(8, -1), 1.0)
    )


@pytest.mark.parametrize(
    ("penalty", "value"), [("l1", np.nan), ("l1", 1e300), ("box", 0.31), ("positive", -1e-9)]
)
def test_an_infeasible_answer_has_an_infinite_gap(penalty, value):
    assert certify(small("squared", penalty), 0.1, np.full(8, value), 0.0).gap == np.inf


def test_a_concave_penalty_gets_a_stationarity_residual():
    X, y = data("squared")
    problem = Problem(X, y, penalty=MCP())
    certificate = certify(problem, 0.25 * problem.lambda_max(), np.zeros(8), y.mean())
    assert (certificate.convex, certificate.dual, certificate.gap) == (False, -np.inf, pytest.approx(0.75))


def test_the_certificate_imports_no_solver():
    code = "import sys, gapbench.problems; sys.exit(any('gapbench.solvers' in name for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@seeded
@given(
    st.sampled_from(["squared", "tasks", "logistic", "multinomial"]),
    st.sampled_from(["l1", "weighted", "positive", "net", "group"]),
    st.floats(0.05, 0.99),
    st.floats(-8, -1),
    st.integers(0, 99),
)
def test_screening_never_removes_a_column_of_the_solution(loss, penalty, ratio, log_distance, seed):
    problem = small(loss, penalty)
    lam = ratio * problem.lambda_max()
    coef, intercept = problem.to_centred(*solve(problem, lam, tol=1e-11)[:2])
    near = problem.term.prox(
        coef + 10**log_distance * np.random.default_rng(seed).normal(size=coef.shape), 0.0, 1.0
    )
    assert survivors(problem, lam, near, intercept)[problem.term.nonzero_blocks(coef)].all()


def test_a_negligible_ridge_does_not_spoil_the_certificate():
    rng = np.random.default_rng(0)
    problem = Problem(1e32 * rng.normal(size=(60, 40)), rng.normal(size=60), penalty=ElasticNet(0.5))
    path = solve_path(problem)
    assert max(certify(problem, *row).gap for row in zip(*path[:3], strict=True)) < 1e-9


def test_stationarity_can_be_certified_on_tiny_columns():
    rng = np.random.default_rng(0)
    problem = Problem(1e-30 * rng.normal(size=(60, 5)), rng.normal(size=60), penalty=MCP())
    lam = 0.5 * problem.lambda_max()
    fit = solve(problem, lam)
    assert certify(problem, lam, fit.coef, fit.intercept).gap <= 1e-6
    assert certify(problem, lam, fit.coef, fit.intercept + 0.1).gap > 1e-2


@pytest.mark.parametrize("unit", [1e-100, 1e100])
@pytest.mark.parametrize("l1_ratio", [0.0, 0.5, 1.0])
def test_the_gap_does_not_depend_on_the_units(unit, l1_ratio):
    rng = np.random.default_rng(0)
    X, y, coef = rng.normal(size=(30, 8)), rng.normal(size=30), rng.normal(size=8) / 50
    plain, scaled = (
        certify(Problem(size * X, size * y, penalty=ElasticNet(l1_ratio)), 0.1 * size**2, coef, 0.0).gap
        for size in (1.0, unit)
    )
    assert 0.01 < plain == pytest.approx(scaled)


@pytest.mark.parametrize(("of_x", "of_y"), [(1e-100, 1e-100), (1e100, 1e100), (1e-100, 1e100)])
def test_units_that_a_groups_norm_could_not_square_are_refused(of_x, of_y):
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="cannot square in float64; rescale"):
        Problem(of_x * rng.normal(size=(30, 8)), of_y * rng.normal(size=30), penalty=GroupLasso())
