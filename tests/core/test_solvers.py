import itertools

import cvxpy as cp
import numpy as np
import pytest
from gapbench.problems import L1, MCP, SCAD, ElasticNet, GroupLasso, Problem, certify
from gapbench.problems.data import generate
from gapbench.solvers import (
    ConvergenceWarning,
    Unsupported,
    find_solver,
    lambda_grid,
    solve,
    solve_path,
    solver,
)
from oracles import LOSSES, PENALTIES, data, minimum, small, solved
from scipy import sparse

VARIANTS = [
    ("cyclic", {}),
    ("cyclic", {"screening": True}),
    ("random", {}),
    ("random", {"shuffle": True}),
    ("greedy", {}),
    ("ista", {}),
    ("ista", {"backtracking": True, "screening": True}),
    ("fista", {}),
    ("fista", {"backtracking": True, "restart": True}),
    ("fista", {"screening": True}),
    ("strong", {}),
    ("strong", {"updates": "covariance"}),
    ("strong", {"strong_rule": False, "active_set": False}),
    ("anderson", {}),
    ("anderson", {"working_set": False, "extrapolate": False}),
    ("newton", {}),
    ("newton", {"working_set": False}),
]


def assert_optimal(problem, lam, best, name="auto", **parameters):
    fit = solve(problem, lam, name, tol=1e-7, max_seconds=40, **parameters)
    assert fit.converged and certify(problem, lam, fit.coef, fit.intercept).gap <= 1.01e-7
    assert problem.objective(lam, fit.coef, fit.intercept) == pytest.approx(best, abs=2e-6)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", LOSSES)
def test_auto_reaches_cvxpys_optimum_for_every_convex_pairing(loss, penalty):
    for is_sparse in False, True:
        assert_optimal(small(loss, penalty, is_sparse), *solved(loss, penalty))
    assert_optimal(small(loss, penalty, False, False, False), *solved(loss, penalty, False, False))


@pytest.mark.parametrize(("name", "parameters"), VARIANTS)
def test_every_solver_reaches_cvxpys_optimum(name, parameters):
    for loss, penalty, is_sparse in itertools.product(
        ["squared", "logistic"], ["l1", "weighted", "positive", "net"], [False, True]
    ):
        assert_optimal(small(loss, penalty, is_sparse), *solved(loss, penalty), name, **parameters)


@pytest.mark.parametrize("name", ["cyclic", "greedy", "fista", "anderson"])
@pytest.mark.parametrize("loss", ["tasks", "multinomial", "poisson", "efron"])
def test_solvers_carry_over_to_other_losses_and_penalties(name, loss):
    for penalty in "l1", "group", "non-negative":
        assert_optimal(small(loss, penalty), *solved(loss, penalty), name)


@pytest.mark.parametrize(
    ("name", "loss", "penalty"),
    [
        ("admm", "squared", "fused"),
        ("admm", "logistic", "variation"),
        ("factored", "tasks", "nuclear"),
        ("factored", "multinomial", "nuclear"),
        ("ista", "tasks", "nuclear"),
    ],
)
def test_structured_solvers(name, loss, penalty):
    assert_optimal(small(loss, penalty), *solved(loss, penalty), name)


@pytest.mark.parametrize("name", ["auto", "factored"])
def test_matrix_completion(name):
    rng = np.random.default_rng(0)
    matrix, seen = rng.normal(size=(9, 2)) @ rng.normal(size=(2, 7)), rng.random((9, 7)) < 0.6
    B = cp.Variable((9, 7))
    best = minimum(cp.sum_squares(cp.multiply(seen, B - matrix)) / 18 + 0.05 * cp.normNuc(B))
    assert_optimal(Problem.completion(np.where(seen, matrix, np.nan)), 0.05, best, name)


@pytest.mark.parametrize("name", ["auto", "cyclic", "lla"])
@pytest.mark.parametrize("loss", ["squared", "poisson"])
@pytest.mark.parametrize("penalty", [MCP(), SCAD()])
def test_concave_penalties_end_where_no_coordinate_can_improve(name, loss, penalty):
    problem = Problem(*data(loss), LOSSES[loss], penalty)
    lam = 0.2 * problem.lambda_max()
    coef, intercept, _, converged = solve(problem, lam, name, tol=1e-9)
    nearby = [
        problem.objective(lam, coef + step, intercept) for step in 1e-5 * np.vstack([np.eye(8), -np.eye(8)])
    ]
    assert converged and coef.any() and min(nearby) >= problem.objective(lam, coef, intercept) - 1e-12


def test_coordinate_descent_sticks_on_the_fused_lasso_and_says_so():
    lam, best = solved("squared", "variation")
    problem = small("squared", "variation")
    with pytest.warns(ConvergenceWarning, match="above the tolerance"):
        fit = solve(problem, lam, "cyclic")
    assert not fit.converged and problem.objective(lam, fit.coef, fit.intercept) > best + 1e-4


def test_subgradient_descent_gets_close_with_no_zeros():
    problem, (lam, best) = small("squared", "l1"), solved("squared", "l1")
    *_, last = itertools.islice(find_solver("subgradient").iterates(problem, lam, 0), 3000)
    assert last.coef.all() and not solve(problem, lam).coef.all()
    assert problem.objective(lam, last.coef, last.intercept) < best + 0.01


def test_screening_counts_the_surviving_columns():
    problem = Problem(*data("squared", 50, 400))
    lam = 0.3 * problem.lambda_max()
    steps = find_solver("cyclic").configured(screening=True).iterates(problem, lam, 0)
    counts = [step.columns for step in itertools.islice(steps, 100)]
    assert counts == sorted(counts, reverse=True) and counts[0] == 400
    assert np.count_nonzero(solve(problem, lam).coef) <= counts[-1] < 40


@pytest.mark.parametrize("name", ["auto", "cyclic", "fista", "strong", "anderson", "newton"])
@pytest.mark.parametrize("warm_start", [True, False])
def test_paths_are_certified_in_the_order_given(name, warm_start):
    problem = Problem(*data("squared", 40, 300))
    lams = np.random.default_rng(0).permutation(problem.lambda_max() * np.geomspace(1.2, 0.2, 12))
    path = solve_path(problem, lams, name, warm_start=warm_start)
    gaps = [certify(problem, *row).gap for row in zip(lams, path.coefs, path.intercepts, strict=True)]
    assert (
        path.converged and (path.lams == lams).all() and (np.diff(path.seconds[np.argsort(-lams)]) >= 0).all()
    )
    np.testing.assert_allclose(path.gaps, gaps, atol=1e-10)


@pytest.mark.parametrize("penalty", ["l1", "positive", "net", "group", "mcp"])
@pytest.mark.parametrize("loss", ["squared", "tasks", "logistic", "multinomial", "poisson", "efron"])
def test_working_sets_leave_no_violator_outside(loss, penalty):
    weights = np.r_[0, np.linspace(0.5, 2, 899)]
    penalties = {"l1": L1(), "positive": L1(weights, True), "net": ElasticNet(), "mcp": MCP(30)}
    chosen = penalties.get(penalty) or GroupLasso(np.arange(900) % 290)
    X, y = data(loss, 60, 900)
    for design in X, np.asfortranarray(X), sparse.csc_array(X):
        problem = Problem(design, y, LOSSES[loss], chosen, sample_weight=np.arange(60) % 4)
        lams = lambda_grid(problem, 40, 0.4 if penalty == "mcp" else 0.05)
        path, fit = solve_path(problem, lams), solve(problem, lams[-1])
        answers = [*zip(lams, path.coefs, path.intercepts, strict=True), (lams[-1], fit.coef, fit.intercept)]
        np.testing.assert_allclose(
            [*path.gaps, fit.gap], [certify(problem, *a).gap for a in answers], atol=2e-8
        )
        assert path.converged and fit.converged


@pytest.mark.parametrize("truth", ["sparse", "groups"])
def test_large_sparse_supports_converge(truth):
    made = generate("tfidf", n=3000, p=8000, truth=truth)
    problem = Problem(
        made.X, made.y, penalty=L1() if truth == "sparse" else GroupLasso(made.groups), intercept=False
    )
    fit = solve(problem, 0.002 * problem.lambda_max())
    assert np.count_nonzero(fit.coef) > 500
    assert certify(problem, 0.002 * problem.lambda_max(), fit.coef).gap <= 1e-6


@pytest.mark.parametrize("name", ["auto", "cyclic", "fista"])
def test_a_warm_start_at_the_solution_stays_there(name):
    problem = Problem(*data("logistic", 60, 900), LOSSES["logistic"])
    lam = 0.2 * problem.lambda_max()
    fit = solve(problem, lam, tol=1e-12)
    first = next(find_solver(name).iterates(problem, lam, 1e-6, fit[:2]))
    np.testing.assert_allclose(first.coef, fit.coef, atol=1e-6)


def test_a_users_solver_is_certified_not_trusted():
    @solver
    def zeros(problem, lam):
        yield np.zeros(problem.n_features), 0.0

    with pytest.warns(ConvergenceWarning):
        assert solve(small("squared", "l1"), 0.01, zeros).gap > 0.5


@pytest.mark.parametrize("name", ["auto", "subgradient"])
def test_a_solve_out_of_time_says_so(name):
    with pytest.warns(ConvergenceWarning):
        assert not solve(Problem(*data("squared", 100, 50_000)), 0.001, name, max_seconds=0).converged


@pytest.mark.parametrize(
    ("name", "loss", "penalty", "parameters", "reason"),
    [
        ("fista", "squared", "trend", {}, "no closed-form prox"),
        ("newton", "squared", "group", {}, "lasso or the elastic net"),
        ("cyclic", "poisson", "l1", {"screening": True}, "bounded curvature"),
    ],
)
def test_an_unsupported_pairing_gives_the_reason(name, loss, penalty, parameters, reason):
    with pytest.raises(Unsupported, match=reason):
        solve(small(loss, penalty), 0.1, name, **parameters)
