"""Ridge regression in a growing subspace, against scikit-learn's SVD."""

import numpy as np
import pytest
from gapbench.problems import ElasticNet, Problem, certify
from gapbench.solvers import solve_path
from gapbench.solvers.structured import ridge, subspace
from scipy import sparse
from sklearn.linear_model import Ridge


@pytest.fixture(autouse=True)
def at_any_size(monkeypatch):
    monkeypatch.setattr(subspace, "LEAST_ORDER", (1, 1))


def assert_is_scikit_learns(X, lams, intercept=True, tol=1e-9, layout=np.asarray):
    rng = np.random.default_rng(1)
    y, weights = 3 + rng.normal(size=len(X)), rng.integers(0, 4, len(X)).astype(float)
    penalties = 0.5 + rng.random(X.shape[1])
    problem = Problem(
        layout(X), y, penalty=ElasticNet(0, penalties), intercept=intercept, sample_weight=weights
    )
    path = solve_path(problem, lams, "ridge", tol=tol)
    assert path.converged
    for lam, coef, offset, gap in zip(lams, path.coefs, path.intercepts, path.gaps, strict=True):
        theirs = Ridge(lam * weights.sum(), fit_intercept=intercept, solver="svd")
        theirs.fit(X / np.sqrt(penalties), y, weights)
        best = problem.objective(lam, theirs.coef_ / np.sqrt(penalties), theirs.intercept_)
        assert problem.objective(lam, coef, offset) <= best + tol * problem.scale
        assert certify(problem, lam, coef, offset).gap <= 1.01 * gap + 1e-13


@pytest.mark.parametrize("shape", [(150, 60), (60, 400)])
@pytest.mark.parametrize("lams", [[0.01], np.geomspace(10, 1e-2, 8)], ids=["one", "path"])
@pytest.mark.parametrize(("intercept", "layout"), [(True, np.asfortranarray), (False, np.asarray)])
@pytest.mark.parametrize("size", [1, 1e-60, 1e60])
def test_a_factor_in_single_precision_is_enough(shape, lams, intercept, layout, size, monkeypatch):
    monkeypatch.setattr(ridge, "_by_factors", None)
    rng = np.random.default_rng(0)
    X = (rng.normal(size=shape) + 2) * 10 ** rng.uniform(-1, 1, shape[1])
    X[:, 0], X[:, 1], X[:, 2] = 0, 7, X[:, 2] + 1e4 * intercept
    assert_is_scikit_learns(size * X, size**2 * np.array(lams), intercept, layout=layout)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("shape", [(400, 60), (40, 400)])
def test_the_diagonal_is_enough_for_a_well_conditioned_problem(layout, shape, monkeypatch):
    monkeypatch.setattr(ridge, "_by_factors", None)
    monkeypatch.setattr(subspace, "SingleFactor", None)
    monkeypatch.setattr(subspace, "_trial_steps", lambda _: 60)
    X = np.random.default_rng(0).normal(size=shape)
    assert_is_scikit_learns(X * (X > 1), [1, 0.1], layout=layout)


@pytest.mark.parametrize("shape", [(150, 60), (60, 150)])
def test_double_precision_takes_over_where_single_loses_the_spectrum(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    assert_is_scikit_learns(left * np.geomspace(1, 1e-6, 60) @ right, [1e-12], tol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1e-100, 1e100])
@pytest.mark.parametrize(
    ("shape", "density", "count"), [((300, 2000), 0.02, 1), ((90, 30), 1, 1), ((30, 90), 1, 3)]
)
def test_no_method_depends_on_the_units_of_the_data(shape, density, count, size):
    X = sparse.random_array(shape, density=density, rng=0)
    X, y, lams = X.toarray() if density == 1 else X, np.cos(np.arange(shape[0])), 0.1 ** np.arange(count)
    usual, scaled = (
        solve_path(Problem(unit * X, unit * y, penalty=ElasticNet(0)), unit**2 * lams) for unit in (1, size)
    )
    assert scaled.route == usual.route
    np.testing.assert_allclose(scaled.coefs, usual.coefs, atol=1e-9)
