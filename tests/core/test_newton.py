"""The pieces of the proximal Newton loop."""

import numpy as np
import pytest
from gapbench.problems import L1, GroupLasso, Problem, certify
from gapbench.problems.losses import elementary
from gapbench.solvers import lambda_grid, solve, solve_path
from gapbench.solvers.glm.smooth_loss import SmoothLoss
from gapbench.solvers.policy import Route
from gapbench.solvers.working_set.run import Run
from numba import njit
from oracles import LOSSES, data, optimum


def elementwise(function, points):
    return njit(lambda points: np.array([function(x) for x in points]))(points)


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("exp", np.concatenate([np.linspace(-700, 700, 20_001), np.linspace(-1, 1, 2001)])),
        ("log", np.concatenate([np.geomspace(1e-300, 1e300, 20_001), np.linspace(0.5, 2, 2001)])),
        ("log1p", np.concatenate([np.geomspace(1e-300, 1e3, 20_001), np.linspace(-0.9, 1, 2001)])),
    ],
)
def test_exp_and_log_match_numpy(name, points):
    np.testing.assert_array_max_ulp(
        elementwise(getattr(elementary, name), points), getattr(np, name)(points), 4
    )


def test_exp_underflows_to_zero_and_passes_nan_on():
    np.testing.assert_array_equal(
        elementwise(elementary.exp, np.array([-np.inf, -1e4, np.nan])), [0, 0, np.nan]
    )


@pytest.mark.parametrize("spread", [1.0, 300.0])
def test_cox_matches_its_definition_however_far_apart_the_predictors(spread):
    X, y = data("breslow")
    eta, fit = spread * X[:, 0], Problem(X, y, LOSSES["breslow"]).fit
    terms = [np.logaddexp.reduce(eta[y[:, 0] >= y[i, 0]]) - eta[i] for i in np.flatnonzero(y[:, 1])]
    assert fit.evaluate(eta[None])[0] + fit.infimum == pytest.approx(sum(terms) / len(y), rel=1e-12)


@pytest.mark.filterwarnings("ignore::gapbench.solvers.ConvergenceWarning")
@pytest.mark.parametrize("penalty", [L1(), GroupLasso(np.arange(40) // 4)])
@pytest.mark.parametrize("ratio", [2.0, 0.1])
def test_a_tolerance_that_rounding_forbids_still_ends_at_the_optimum(penalty, ratio):
    problem = Problem(*data("logistic", 90, 40), LOSSES["logistic"], penalty, intercept=False)
    assert solve(problem, ratio * problem.lambda_max(), tol=0.0, max_seconds=300).gap <= 1e-12


@pytest.mark.parametrize("constant", [0.0, 5.0])
def test_owlqn_takes_few_steps_on_positive_columns_without_an_intercept(constant):
    """Their common mean is one steep direction, as is a constant column."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.exponential(size=(300, 60)) + 2, np.full(300, constant)])
    y = X[:, :10] @ np.tile([1, -1], 5) + rng.logistic(size=300) > 0
    problem = Problem(X, y, LOSSES["logistic"], intercept=False)
    subproblem = SmoothLoss(problem, Route("none", "owlqn"), 1)
    lam = problem.lambda_max() / 100
    (answer,) = Run(subproblem, np.array([lam]), 1e-7, None).stretches()
    assert problem.objective(lam, answer.coefs[0], 0.0) == pytest.approx(optimum(problem, lam), abs=1e-6)
    assert subproblem.work < 60 * subproblem.costs.step


@pytest.mark.parametrize("loss", ["logistic", "multinomial"])
def test_owlqn_does_not_jam_at_zero_on_columns_with_large_means(loss):
    X, y = data(loss, 300, 120)
    weights = np.linspace(0.1, 1, 120)
    problem = Problem(np.abs(X) + 3, y, LOSSES[loss], L1(weights), intercept=False)
    path = solve_path(problem, lambda_grid(problem, 30, 0.003), scan="none", inner="owlqn")
    assert max(certify(problem, *answer).gap for answer in zip(*path[:3], strict=True)) <= 1e-6
