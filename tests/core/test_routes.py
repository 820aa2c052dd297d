"""Each route of `auto`, forced, and judged on its first attempt: `solve` would hide an early stop by retrying."""

import itertools

import numpy as np
import pytest
from gapbench.problems import L1, MCP, ElasticNet, GroupLasso, Logistic, Problem, certify
from gapbench.problems.data import generate
from gapbench.solvers import Unsupported, find_solver, lambda_grid, policy, solve, solve_path
from oracles import LOSSES, data, optimum
from scipy import sparse
from sklearn.linear_model import ElasticNet as Reference

N, P = 40, 1200


def first_attempt(problem, lams, name="auto", **route):
    """Checks each gap that the solver claims against the certificate. Returns the routes and the last answer."""
    routes, gaps, true_gaps = set(), [], []
    for stretch in find_solver(name).configured(**route).stretches(problem, lams, 1e-6):
        routes.add(stretch.route)
        for row, intercept, gap in zip(*stretch[:3], strict=True):
            coef = np.zeros(problem.coef_shape)
            coef[slice(None) if stretch.columns is None else stretch.columns] = row
            true_gaps.append(certify(problem, lams[len(gaps)], coef, intercept).gap)
            gaps.append(gap)
    assert len(gaps) == len(lams) and max(true_gaps) <= 1e-6
    np.testing.assert_allclose(gaps, true_gaps, atol=1e-9)
    return routes, (coef, intercept)


LEAST_SQUARES_ROUTES = [
    route
    for route in itertools.product(policy.SCANS, ["active_set", "covariance", "naive"])
    if route != ("gram", "naive")
]


@pytest.mark.parametrize(("scan", "inner"), LEAST_SQUARES_ROUTES)
@pytest.mark.parametrize(("order", "l1_ratio"), [("C", 1.0), ("F", 0.5)])
def test_every_least_squares_route_gives_scikit_learns_answer(scan, inner, order, l1_ratio):
    made, weights = generate("ar1", n=N, p=300, order=order), np.linspace(0, 2, N)
    problem = Problem(made.X + 3, made.y, penalty=ElasticNet(l1_ratio), sample_weight=weights)
    lams = lambda_grid(problem, 30, 0.05)
    reference = Reference(lams[-1], l1_ratio=l1_ratio, tol=1e-13, max_iter=10**5).fit(
        made.X + 3, made.y, weights
    )
    for grid in lams, lams[-1:]:
        routes, (coef, _) = first_attempt(problem, grid, scan=scan, inner=inner)
        assert routes == {f"scan={scan} inner={inner}"}
        np.testing.assert_allclose(coef, reference.coef_, atol=0.02)


@pytest.mark.parametrize("inner", policy.INNER_SOLVERS)
@pytest.mark.parametrize("scan", ["none", "exact", "quantised"])
def test_every_newton_route_reaches_cvxpys_optimum_on_a_wide_problem(scan, inner):
    problem = Problem(*data("logistic", N, 150), Logistic())
    lams = lambda_grid(problem, 15, 0.05)
    routes, answer = first_attempt(problem, lams, scan=scan, inner=inner)
    assert f"scan={scan} inner={inner}" in routes
    assert problem.objective(lams[-1], *answer) == pytest.approx(optimum(problem, lams[-1]), abs=2e-6)


@pytest.mark.parametrize("scan", policy.SCANS)
@pytest.mark.parametrize("penalty", [GroupLasso(np.arange(150) % 41), MCP(), L1(positive=True)])
@pytest.mark.parametrize("loss", ["squared", "tasks"])
def test_every_scan_serves_groups_tasks_signs_and_concave_penalties(scan, penalty, loss):
    problem = Problem(*data(loss, 60, 150), penalty=penalty)
    routes, _ = first_attempt(problem, lambda_grid(problem, 20, 0.05), scan=scan)
    assert all(route.startswith(f"scan={scan} ") for route in routes)


@pytest.mark.parametrize("inner", ["active_set", "owlqn", "auto"])
@pytest.mark.parametrize("penalty", [L1(), L1(positive=True), ElasticNet(0.5)])
@pytest.mark.parametrize(
    ("loss", "intercept"), [("logistic", False), ("multinomial", True), ("efron", False)]
)
def test_a_path_has_true_gaps_with_a_hessian_without_or_both(monkeypatch, loss, intercept, penalty, inner):
    monkeypatch.setattr(policy, "hessian_budget", lambda *_: 1e4)  # enough for the first few columns only
    problem = Problem(*data(loss, 90, 40), LOSSES[loss], penalty, intercept)
    routes, _ = first_attempt(problem, lambda_grid(problem, 20, 0.03), scan="exact", inner=inner)
    assert f"scan=exact inner={'owlqn' if inner == 'auto' else inner}" in routes
    assert inner == "auto" or len(routes) == 1


@pytest.mark.parametrize(
    ("n", "p", "route"),
    [
        (100, 20, "scan=none inner=active_set"),
        (50, 3000, "scan=exact inner=active_set"),
        (300, 8000, "scan=quantised inner=active_set"),
        (6000, 120, "scan=gram inner=active_set"),
    ],
)
def test_a_fit_tells_the_route_that_the_policy_chose(n, p, route):
    made = generate("ar1", n=n, p=p)
    problem = Problem(made.X, made.y)
    assert solve(problem, problem.lambda_max() / 50).route == route


@pytest.mark.parametrize(
    ("route", "message"),
    [
        ({"scan": "quantised"}, "needs a dense X"),
        ({"inner": "owlqn"}, "other than least squares"),
        ({"scan": "quantized"}, "did you mean 'quantised'"),
    ],
)
def test_a_route_that_cannot_be_taken_is_refused(route, message):
    X, y = data("squared")
    with pytest.raises((Unsupported, ValueError), match=message):
        solve(Problem(sparse.csc_array(X), y), 0.1, **route)


def test_a_support_that_outgrows_the_gram_matrix_is_handed_to_descent(monkeypatch):
    monkeypatch.setattr(policy, "MAX_PATH_GRAM_COLUMNS", 60)
    made = generate("ar1", n=N, p=P)
    problem = Problem(made.X, made.y, penalty=ElasticNet(0.1))
    routes, _ = first_attempt(problem, lambda_grid(problem, 30), scan="exact")
    assert routes == {"scan=exact inner=active_set", "scan=exact inner=naive"}


@pytest.mark.parametrize("seed", range(12))
def test_every_gap_along_a_path_is_the_certificates(seed):
    """On correlated columns, one may violate in the middle of a batch of λ and not at its end."""
    made = generate(("factor", "block", "equicorrelated")[seed % 3], n=N, p=P, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, P)
    problem = Problem(made.X, made.y, penalty=L1(weights, positive=seed % 4 == 0))
    first_attempt(problem, lambda_grid(problem, 150, 1e-3), scan=("exact", "quantised")[seed % 2])


@pytest.mark.parametrize("scan", policy.SCANS)
@pytest.mark.parametrize("ratio", [0.02, 0.5])
def test_a_warm_start_from_either_side_reaches_the_cold_answer(scan, ratio):
    made = generate("ar1", n=N, p=300)
    problem = Problem(made.X, made.y)
    top = problem.lambda_max()
    warm = solve(problem, top / 10, tol=1e-12, start=solve(problem, ratio * top)[:2], scan=scan)
    np.testing.assert_allclose(warm.coef, solve(problem, top / 10, tol=1e-12).coef, atol=1e-7)


@pytest.mark.parametrize("penalty", [L1(), ElasticNet(0.3)], ids=["lasso", "elastic net"])
def test_a_tall_path_needs_only_some_gram_rows(monkeypatch, penalty):
    made, rows = generate("ar1", n=5000, p=300, correlation=0.9), []
    problem = Problem(made.X, made.y, penalty=penalty)
    products = problem.centred.design.add_cross_products
    monkeypatch.setattr(
        problem.centred.design,
        "add_cross_products",
        lambda weights, few, *others: rows.extend(few) or products(weights, few, *others),
    )
    _, (coef, _) = first_attempt(problem, lambda_grid(problem, 100, 0.05))
    assert np.count_nonzero(coef) <= len(rows) == len(set(rows)) < 300 * 0.75


def test_a_path_lists_the_routes_that_it_took():
    made = generate("ar1", n=N, p=P)
    assert solve_path(Problem(made.X, made.y), scan="exact", inner="naive").route == "scan=exact inner=naive"


@pytest.mark.parametrize(("correlation", "inner"), [(0.0, "naive"), (0.99, "active_set")])
def test_a_nearly_square_lasso_goes_over_to_descent_unless_the_columns_are_correlated(correlation, inner):
    drawn = generate("ar1", n=1000, p=1000, support=450, snr=700, correlation=correlation)
    problem = Problem(drawn.X, drawn.y)
    routes, _ = first_attempt(problem, np.array([0.01 * problem.lambda_max()]))
    assert routes.pop().endswith(inner)


@pytest.mark.parametrize("penalty", [L1(), GroupLasso(np.arange(300) // 4)], ids=["lasso", "groups"])
@pytest.mark.parametrize("count", [1, 20])
def test_a_gap_reached_on_rounded_columns_counts_only_if_x_confirms_it(monkeypatch, penalty, count):
    def coarse(X, columns, means, out):
        out[:] = (X[:, columns] - (means[columns] if len(means) else 0)).T.astype(np.float16)

    monkeypatch.setattr("gapbench.solvers.kernels.single.gather", coarse)
    made = generate("ar1", n=N, p=300)
    problem = Problem(made.X, made.y, penalty=penalty)
    first_attempt(problem, lambda_grid(problem, 20, 0.05)[-count:], scan="exact", inner="naive")


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_columns_beyond_the_range_of_float32_are_not_rounded(unit):
    made = generate("ar1", n=N, p=300)
    problem = Problem(unit * made.X, made.y)
    first_attempt(problem, np.array([0.1 * problem.lambda_max()]), scan="quantised", inner="naive")


@pytest.mark.parametrize("tol", [0.3, 0.03, 1e-3])
@pytest.mark.parametrize("design", ["ar1", "sparse"])
def test_a_loose_gap_is_the_certificates_own_and_within_both_limits(design, tol):
    made = generate(design, n=300, p=2000, support=100)
    problem = Problem(made.X, made.y)
    lam = 0.01 * problem.lambda_max()
    fit = solve(problem, lam, tol=tol, inner="naive")
    certificate = certify(problem, lam, fit.coef, fit.intercept)
    assert fit.converged and fit.gap == pytest.approx(certificate.gap, abs=1e-9)
    assert certificate.gap <= min(tol, tol**0.5 * certificate.primal / certificate.scale)
