"""`cyclic` makes the textbook's updates, however its loop is arranged, and is seldom certified."""

from itertools import islice

import numpy as np
import pytest
from gapbench.problems import L1, ElasticNet, Problem, certify, plain_design
from gapbench.problems.data import generate
from gapbench.solvers import Iterate, Solver, driver, find_solver, solve
from scipy import sparse


@pytest.mark.parametrize("layout", [np.asfortranarray, sparse.csc_array])
@pytest.mark.parametrize(
    ("n", "weighted", "positive"), [(5, False, False), (75, False, True), (75, True, False)]
)
def test_each_epoch_is_the_textbooks(layout, n, weighted, positive):
    rng, lam = np.random.default_rng(0), 0.1
    X, y, costs = 1 + rng.normal(size=(n, 12)), rng.normal(size=n), np.arange(12) % 3
    weights = rng.uniform(1, 2, n) if weighted else np.ones(n)
    problem = Problem(layout(X), y, penalty=ElasticNet(0.8, costs, positive), sample_weight=weights)
    weights /= weights.sum()
    X, y, coef = X - weights @ X, y - weights @ y, np.zeros(12)
    for iterate in islice(find_solver("cyclic").iterates(problem, lam, 0.0), 4):
        for j, column in enumerate(X.T):
            coef[j] = 0.0
            pull = weights * column @ (y - X @ coef)
            size = max((pull if positive else abs(pull)) - 0.8 * lam * costs[j], 0)
            coef[j] = np.sign(pull) * size / (weights @ column**2 + 0.2 * lam * costs[j])
        np.testing.assert_allclose(iterate.coef, coef, atol=1e-12)


@pytest.mark.parametrize("penalty", [L1(), ElasticNet(0.9)])
def test_few_certificates_and_few_epochs_beyond_need(penalty, monkeypatch):
    data = generate("ar1", n=100, p=500)
    problem = Problem(data.X, data.y, penalty=penalty)
    lam = 0.03 * problem.lambda_max()
    iterates = find_solver("cyclic").iterates(problem, lam, 0.0)
    needed = next(each.epochs for each in iterates if certify(problem, lam, *each[:2]).gap <= 1e-6)
    epochs, judged = [], driver.judged
    monkeypatch.setattr(driver, "judged", lambda *given: epochs.append(given[-1].epochs) or judged(*given))
    assert solve(problem, lam, "cyclic").converged
    assert len(epochs) <= 5 and epochs[-1] <= 1.1 * needed


@pytest.mark.parametrize("violation", [0.0, 1.0, np.nan, np.inf, -1.0])
def test_a_false_violation_does_not_change_the_verdict(violation):
    def misleading(problem, lam):
        for step in range(1000):
            yield Iterate(np.array([0.5 * (step > 20)]), violation=violation)
        pytest.fail("the answer went unnoticed")

    fit = solve(Problem([[1.0], [1.0]], [1.0, 1.0], intercept=False), 0.5, Solver("misleading", misleading))
    assert fit.converged and fit.coef == [0.5]


def test_a_certificate_with_no_intercept_needs_no_norms(monkeypatch):
    monkeypatch.setattr(plain_design, "_mean_squares", None)
    assert certify(Problem([[1.0], [1.0]], [1.0, 1.0], intercept=False), 0.5, [0.5]).gap < 1e-12
