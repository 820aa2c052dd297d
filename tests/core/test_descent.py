import numpy as np
import pytest
from gapbench.problems import L1, MCP, SCAD, Box, ElasticNet, GroupLasso, Problem, certify
from gapbench.problems.data import generate
from gapbench.problems.designs import DenseDesign
from gapbench.solvers import lambda_grid, solve, solve_path
from gapbench.solvers.policy import Route
from gapbench.solvers.quadratic.coordinate import descent_on
from gapbench.solvers.quadratic.descent_path import descend, method_for
from gapbench.solvers.quadratic.models import covariance_model, move_from_zero, naive_model, read_correlations
from oracles import data, optimum
from scipy.special import softmax


def assert_certified_along_a_path(problem, ratio):
    lams = lambda_grid(problem, 25, ratio)
    path, fit = solve_path(problem, lams), solve(problem, lams[-1])
    warm = solve(problem, lams[-1], start=(path.coefs[10], path.intercepts[10]))
    answers = [
        *zip(lams, path.coefs, path.intercepts, strict=True),
        (lams[-1], *fit[:2]),
        (lams[-1], *warm[:2]),
    ]
    gaps = [certify(problem, *answer).gap for answer in answers]
    assert max(gaps) <= 1e-6
    np.testing.assert_allclose([*path.gaps, fit.gap, warm.gap], gaps, atol=1e-9)


@pytest.mark.parametrize("kind", ["equal", "centred", "softmax"])
def test_a_models_energy_is_the_hessians_quadratic_form(kind):
    rng = np.random.default_rng(0)
    X, direction = rng.normal(1, size=(11, 4)), rng.normal(size=(4, 3))
    weights = np.full(11, 1 / 11) if kind == "equal" else np.arange(11) % 3 / 10
    means = None if kind == "softmax" else weights @ X
    eta = (X if means is None else X - means) @ direction
    expected, by_row = weights @ (eta**2).sum(axis=1), [weights[None, : 1 if kind == "equal" else None]]
    if kind == "softmax":
        chances = softmax(rng.normal(size=(3, 11)), axis=0)
        expected = weights @ ((chances.T * eta**2).sum(axis=1) - (chances.T * eta).sum(axis=1) ** 2)
        by_row = [weights * chances, chances]
    model = naive_model(DenseDesign(X, means), np.arange(12), np.zeros((3, 11)), *by_row)
    for q, delta in enumerate(direction.ravel()):
        model.move(q, delta)
    assert model.energy(direction.ravel()) == pytest.approx(expected)

    one_by_one, correlations = model.state.copy(), np.empty(12)
    move_from_zero(model, direction.ravel())
    np.testing.assert_allclose(model.state, one_by_one, atol=1e-12)
    read_correlations(model, correlations)
    np.testing.assert_allclose(correlations, [model.correlation(q) for q in range(12)], atol=1e-12)


@pytest.mark.parametrize(
    "penalty", [L1(positive=True), ElasticNet(0.7), GroupLasso(np.arange(120) % 37), MCP(), SCAD(), Box()]
)
@pytest.mark.parametrize("seed", range(3))
def test_no_step_raises_the_objective(penalty, seed):
    X, y = data("squared", 40, 120, seed)
    problem = Problem(X, y, penalty=penalty, intercept=False)
    lam, coef, gram = 0.01 * problem.lambda_max(), np.zeros(120), X.T @ X / 40
    model = covariance_model(gram, X.T @ y[:, None] / 40)
    descent = descent_on(model, problem.term.units, gram.diagonal().copy(), coef)
    method, objectives = method_for(descent, problem.term, Route("none")), []
    for step in range(300):
        descend(method, descent, lam, 0.0, 1, step == 0)
        objectives.append(problem.objective(lam, coef, 0.0))
    assert np.diff(objectives).max() <= 1e-13 and objectives[-1] < 0.9 * objectives[0]


@pytest.mark.parametrize("size", [1, 2, 5])
def test_groups_of_zero_constant_duplicate_and_unevenly_scaled_columns(size):
    X, y = data("squared")
    wider = np.column_stack([np.zeros((36, 2)), np.full(36, 0.1), X, 30 * X[:, :3], -X])
    problem = Problem(wider, y, penalty=GroupLasso(np.arange(22) // size))
    fit = solve(problem, 0.05, tol=1e-10)
    assert fit.converged and not fit.coef[:2].any()
    assert problem.objective(0.05, fit.coef, fit.intercept) == pytest.approx(optimum(problem, 0.05), abs=1e-6)


def test_groups_converge_along_a_direction_that_all_columns_share():
    made = generate("equicorrelated", n=60, p=900, correlation=0.9, truth="groups")
    assert_certified_along_a_path(Problem(made.X, made.y, penalty=GroupLasso(made.groups)), 0.003)


@pytest.mark.parametrize("penalty", [GroupLasso(np.arange(90) % 7), GroupLasso(np.arange(90) // 4), MCP()])
@pytest.mark.parametrize("tasks", [1, 3])
def test_tall_problems_find_every_row_of_the_gram_matrix_that_they_need(penalty, tasks):
    made = generate("ar1", n=3000, p=90, tasks=tasks)
    assert_certified_along_a_path(Problem(made.X, made.y, penalty=penalty), 0.003)
