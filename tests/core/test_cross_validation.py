"""Cross-validation, against a loop over copies of each fold's rows and against scikit-learn."""

import warnings

import cvxpy as cp
import numpy as np
import pytest
from gapbench.problems import L1, ElasticNet, Huber, Logistic, Poisson, Problem, Squared, SquareRoot, certify
from gapbench.problems.data import Dataset, standardized
from gapbench.solvers import ConvergenceWarning, cross_validate, solve_path
from gapbench.solvers.validation import shared_gram, threads
from gapbench.solvers.validation.folds import folds_of
from gapbench.solvers.validation.standardising import standardised
from oracles import LOSSES, PENALTIES, _cox, data
from scipy import sparse
from scipy.special import huber, log_softmax, xlogy
from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold, StratifiedKFold, TimeSeriesSplit
from threadpoolctl import threadpool_info, threadpool_limits

DEVIANCES = {
    "squared": lambda y, eta: ((y - eta) ** 2).reshape(len(y), -1).sum(axis=1),
    "sqrt": lambda y, eta: (y - eta) ** 2,
    "huber": lambda y, eta: 2 * huber(Huber().delta, y - eta),
    "logistic": lambda y, eta: 2 * np.logaddexp(0, (1 - 2 * y) * eta),
    "multinomial": lambda y, eta: -2 * log_softmax(eta, axis=1)[np.arange(len(y)), y.astype(int)],
    "poisson": lambda y, eta: 2 * (xlogy(y, y) - y * eta - y + np.exp(eta)),
}


def by_hand(problem, lams, splits, standardize=False):
    """Each fold's mean deviance."""
    X, y = problem.X.toarray() if sparse.issparse(problem.X) else problem.X, problem.y
    weights = np.ones(len(y)) if problem.sample_weight is None else problem.sample_weight
    offset = np.zeros((len(y), *problem.coef_shape[1:])) if problem.offset is None else problem.offset
    for train, test in splits:
        Z = X
        if standardize:
            spreads = np.sqrt(np.cov(X[train].T, aweights=weights[train], ddof=0).diagonal())
            Z = X / np.where(spreads > 1e-12, spreads, 1)
        model = problem.loss, problem.penalty, problem.intercept
        known = None if problem.offset is None else offset[train]
        path = solve_path(Problem(Z[train], y[train], *model, weights[train], known), lams, tol=1e-11)
        etas = (
            Z[test] @ coef + b + offset[test] for coef, b in zip(path.coefs, path.intercepts, strict=True)
        )
        yield [np.average(DEVIANCES[problem.loss.name](y[test], eta), weights=weights[test]) for eta in etas]


@pytest.mark.parametrize(
    ("loss", "penalty", "options"),
    [
        ("squared", "weighted", {"offset", "standardize"}),
        ("squared", "l1", {"sparse", "standardize", "no intercept"}),
        ("squared", "net", {"sparse", "standardize"}),
        ("squared", "fused", set()),
        ("tasks", "group", {"offset", "standardize"}),
        ("logistic", "l1", {"standardize"}),
        ("multinomial", "group", {"offset"}),
        ("poisson", "l1", {"offset"}),
        ("huber", "group", set()),
        ("sqrt", "l1", set()),
    ],
)
def test_each_fold_is_scored_as_a_copy_of_its_rows_would_be(loss, penalty, options):
    X, y = data(loss if loss in LOSSES else "squared", n=90)
    rng, standardize = np.random.default_rng(0), "standardize" in options
    X = (sparse.csr_array if "sparse" in options else np.asarray)(X * rng.uniform(0.2, 5, X.shape[1]))
    offset = rng.normal(size=(90, 3) if loss == "multinomial" else y.shape) if "offset" in options else None
    model = (LOSSES | {"huber": Huber(), "sqrt": SquareRoot()})[loss], PENALTIES[penalty]
    problem = Problem(X, y, *model, "no intercept" not in options, rng.integers(0, 4, 90), offset)
    result = cross_validate(problem, 5, KFold(3), standardize=standardize, tol=1e-11)
    expected = list(by_hand(problem, result.lams, KFold(3).split(y), standardize))
    assert result.converged
    np.testing.assert_allclose(result.fold_deviances, expected, rtol=1e-4)


@pytest.mark.parametrize(
    "trouble", ["rare column", "far column", "outlier in X", "outlier in y", "exact fit"]
)
@pytest.mark.parametrize("order", "CF")
def test_a_shared_gram_matrix_loses_no_digits(trouble, order):
    X, y = data("squared", n=60)
    match trouble:
        case "rare column":
            X[:, 3] = np.arange(60) == 7
        case "far column":
            X[:, 0] += 1e6
        case "outlier in X":
            X[7, 0] = 1e9
        case "outlier in y":
            y[7] = 1e9
        case "exact fit":
            y = X[:, 0]
    problem, lams = Problem(np.array(X, order=order), y), [0.1, 1e-7]
    assert shared_gram.suits(problem, folds_of(problem, KFold(3), 0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the folds with an outlier
        first = cross_validate(problem, lams, KFold(3), standardize=True).fold_deviances[0]
    np.testing.assert_allclose(first, next(by_hand(problem, lams, KFold(3).split(y), True)), rtol=1e-6)


def test_folds_too_many_to_keep_their_gram_matrices_get_the_same_scores(monkeypatch):
    problem = Problem(*data("tasks", n=300), penalty=PENALTIES["group"])
    kept = cross_validate(problem, 4, 20, tol=1e-12)
    monkeypatch.setattr(shared_gram, "KEPT_ENTRIES", 0)
    monkeypatch.setattr(shared_gram, "BAND_ENTRIES", 0)
    assert shared_gram.SharedGram(problem, folds_of(problem, 20, 0)).parts is None
    np.testing.assert_allclose(cross_validate(problem, 4, 20, tol=1e-12).fold_deviances, kept.fold_deviances)


@pytest.mark.parametrize("splitter", [KFold(5, shuffle=True, random_state=0), TimeSeriesSplit(4)])
def test_the_choice_is_that_of_lasso_cv(splitter):
    X, y = data("squared", n=60, p=80)
    result = cross_validate(Problem(X, y), 15, splitter, tol=1e-10)
    oracle = LassoCV(alphas=result.lams, cv=splitter, tol=1e-11, max_iter=10**6).fit(X, y)
    errors = oracle.mse_path_.T
    np.testing.assert_allclose(result.fold_deviances, errors, rtol=1e-5)
    np.testing.assert_allclose(
        result.standard_error, errors.std(axis=0, ddof=1) / len(errors) ** 0.5, rtol=1e-4
    )
    np.testing.assert_allclose(result.path.coefs[result.best_index], oracle.coef_, atol=1e-6)
    assert result.best_lam == oracle.alpha_


@pytest.mark.parametrize("penalty", [L1(), ElasticNet(0.5)])
def test_a_standardised_path_is_in_original_units(penalty):
    X, y = data("squared")
    X = X * np.geomspace(1e-3, 1e3, X.shape[1])
    result = cross_validate(Problem(X, y, penalty=penalty), 4, 3, standardize=True)
    scaled = Problem(X / X.std(axis=0), y, penalty=penalty)
    assert result.lams[0] == pytest.approx(scaled.lambda_max())
    for lam, coef, intercept in zip(*result.path[:3], strict=True):
        assert certify(scaled, lam, coef * X.std(axis=0), intercept).gap <= 1e-6


def test_lams_keep_their_order_and_a_tie_goes_to_the_largest():
    problem = Problem(*data("squared"))
    rising = cross_validate(problem, [0.01, 0.1, 1, 50, 100], 4)
    falling = cross_validate(problem, [100, 50, 1, 0.1, 0.01], 4)
    np.testing.assert_allclose(rising.deviance, falling.deviance[::-1])
    assert (rising.best_lam, rising.one_se_lam) == (falling.best_lam, falling.one_se_lam)
    assert cross_validate(problem, [50, 100], 4).best_lam == 100


@pytest.mark.parametrize("loss", ["logistic", "breslow"])
def test_a_count_of_folds_spreads_rare_classes_and_events(loss):
    X, y = data("breslow", n=100)
    rare, weights = np.arange(100) < 12, np.arange(100) >= 2
    problem = Problem(
        X, rare if loss == "logistic" else np.c_[y[:, 0], rare], LOSSES[loss], sample_weight=weights
    )
    tests = [fold.test for fold in folds_of(problem, 5, seed=0)]
    assert [rare[test].sum() for test in tests] == [2] * 5
    assert sorted(np.concatenate(tests)) == list(range(2, 100))
    assert not np.array_equal(tests[0], folds_of(problem, 5, seed=1)[0].test)
    assert [rare[fold.test].sum() for fold in folds_of(problem, StratifiedKFold(2), 0)] == [4, 6]


def test_a_held_out_fold_may_lack_a_class_or_any_count():
    X, y = data("logistic", n=20)
    singles = [(np.delete(np.arange(20), row), [row]) for row in range(20)]
    for loss in (Logistic(), Poisson()):
        problem = Problem(X, y, loss)
        result = cross_validate(problem, [0.1], singles, tol=1e-11)
        np.testing.assert_allclose(result.fold_deviances, list(by_hand(problem, [0.1], singles)), atol=1e-4)


def test_efrons_deviance_is_what_the_held_out_rows_add_to_the_partial_likelihood():
    X, y = data("efron")
    train, lams = np.arange(27), [0.3, 0.03]
    result = cross_validate(Problem(X, y, LOSSES["efron"]), lams, [(train, np.arange(27, 36))], tol=1e-11)

    def summed(rows, coef):
        shares = np.full(len(rows), 1 / len(rows))
        return len(rows) * _cox(cp.Constant(X[rows] @ coef), y[rows], shares, efron=True).value

    coefs = solve_path(Problem(X[train], y[train], LOSSES["efron"]), lams, tol=1e-11).coefs
    added = [summed(np.arange(36), coef) - summed(train, coef) for coef in coefs]
    assert np.diff(result.deviance) == pytest.approx(2 * np.diff(added) / 9, rel=1e-4)


@pytest.mark.parametrize(("solver", "weights"), [("lars", None), ("sklearn", np.arange(36) % 5)])
def test_an_outside_solver_gives_the_same_curve_even_if_it_takes_no_weights(solver, weights):
    problem = Problem(*data("squared"), sample_weight=weights)
    theirs = cross_validate(problem, 5, 3, solver=solver, tol=1e-10)
    np.testing.assert_allclose(theirs.deviance, cross_validate(problem, 5, 3).deviance, rtol=1e-6)


def test_one_split_has_no_standard_error():
    result = cross_validate(Problem(*data("squared")), 10, [(np.arange(20), np.arange(20, 36))])
    assert np.isnan(result.standard_error).all() and result.one_se_lam == result.best_lam < result.lams[0]


def test_threads_change_nothing_and_blas_gets_its_own_back(monkeypatch):
    problem = Problem(*data("logistic", n=80), Logistic())
    alone = cross_validate(problem, 8)
    monkeypatch.setattr(threads, "WORTH_THREADS", 0)
    with threadpool_limits(2):
        before, together = threadpool_info(), cross_validate(problem, 8)
        assert threadpool_info() == before
    np.testing.assert_allclose(together.fold_deviances, alone.fold_deviances, rtol=1e-12)


def test_a_fold_that_stops_short_is_reported():
    with pytest.warns(ConvergenceWarning):
        assert not cross_validate(
            Problem(*data("squared")), [0.01], 2, solver="ista", max_seconds=0
        ).converged


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "from 2 folds"),
        (37, r"n_samples=36\), not 37"),
        (2.5, "cv must be a count of folds"),
        ("loo", "cv must be a count of folds"),
        ([0, 1], "one fold label per row"),
        ([0] * 36, "two different fold labels"),
        ([], "holds out no row"),
        ([([0, 1], [99])], "pair of rows of X"),
        (3, r"training rows of fold \d cannot be fitted: class True"),
    ],
)
def test_bad_folds_are_named(cv, message):
    with pytest.raises(ValueError, match=message):
        cross_validate(Problem(data("squared")[0], np.arange(36) == 7, Logistic()), 3, cv)


def test_unobserved_entries_are_not_scored_and_a_completion_is_refused():
    X, y = data("tasks")
    observed = np.random.default_rng(0).random(y.shape) < 0.7
    first, second = (
        cross_validate(
            Problem(X, np.where(observed, y, filler), Squared(observed), PENALTIES["group"]), [0.1], 3
        )
        for filler in (0, 5)
    )
    np.testing.assert_allclose(first.deviance, second.deviance, rtol=1e-3)
    with pytest.raises(ValueError, match="completion cannot be cross-validated"):
        cross_validate(Problem.completion(y))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_fold_and_a_file_agree_on_which_columns_are_constant(layout, intercept):
    rows = np.arange(1000)
    rare, rounded, absent = 2.0**30 + (rows == 3) * 2.0**-12, np.where(rows % 2, 0.3, 0.1 + 0.2), rows == 0
    X, weights = layout(np.c_[rows % 2, rare, rounded, absent, 0 * rows + 5]), np.minimum(rows, 1.0)
    problem = Problem(X, rows, penalty=ElasticNet(), intercept=intercept, sample_weight=weights)
    wanted = [np.std(rows[1:] % 2), np.std(rows[1:] == 3) * 2.0**-12, 1, 1, 1]
    np.testing.assert_allclose(standardised(problem).scales, wanted)
    np.testing.assert_allclose(standardized(Dataset(X, rows, weights=weights)).scaling.scales, wanted)
