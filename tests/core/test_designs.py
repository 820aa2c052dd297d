"""Products with X against NumPy on the centred matrix, at sizes that leave every kind of remainder."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gapbench.problems import Problem, certify
from gapbench.problems.data import generate
from gapbench.problems.designs import threads
from gapbench.solvers import lambda_grid, solve_path
from gapbench.solvers.kernels.gram import GramCache
from gapbench.solvers.kernels.quantised import QuantisedCopy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from threadpoolctl import threadpool_limits

LAYOUTS = {"C": np.ascontiguousarray, "F": np.asfortranarray, "sparse": sparse.csc_array}
quick = settings(max_examples=25, deadline=None, derandomize=True)
shapes = st.tuples(st.sampled_from([2, 7, 16, 129, 300, 7001]), st.integers(2, 70), st.integers(0, 999))


def centred(layout, n, p, seed, density=0.4):
    """A weighted problem, and its centred X written out."""
    rng = np.random.default_rng(seed)
    X = (2 + rng.standard_t(3, (n, p))) * (rng.random((n, p)) < density) * 10.0 ** rng.integers(-3, 4, p)
    problem = Problem(LAYOUTS[layout](X), rng.standard_normal(n), sample_weight=0.1 + rng.random(n))
    return problem, X - problem.fit.weights @ X, rng


def assert_close(found, wanted, norms):
    assert (np.abs(found - wanted) <= 1e-9 * norms + 1e-300).all()


@pytest.mark.parametrize("layout", LAYOUTS)
@quick
@given(shapes, st.sampled_from([1, 3, 6, 19]))
def test_products_with_several_vectors(layout, shape, vectors):
    problem, X, rng = centred(layout, *shape)
    design, (n, p), sizes = problem.centred.design, X.shape, np.abs(X).sum(axis=0)[:, None]
    residual, coef = rng.standard_normal((vectors, n)), rng.standard_normal((p, vectors))
    some = rng.permutation(p)[: p // 2]
    assert_close(design.rmatvec(residual), X.T @ residual.T, sizes)
    assert_close(design.rmatvec_of(some, residual), X[:, some].T @ residual.T, sizes[some])
    assert_close(design.matvec(coef), (X @ coef).T, sizes.sum())


@pytest.mark.parametrize("layout", LAYOUTS)
@quick
@given(shapes)
def test_a_gram_matrix_follows_its_columns_in_and_out(layout, shape):
    problem, X, rng = centred(layout, *shape)
    weights, order = problem.fit.weights, rng.permutation(X.shape[1])
    gram, columns, part = GramCache(weights), order[:0], None
    for new in np.array_split(order, 2):
        columns = np.append(columns, new)
        part = problem.centred.design.take(columns, part)
        wanted = X[:, columns].T @ (weights[:, None] * X[:, columns])
        norms = np.sqrt(wanted.diagonal())
        assert_close(gram.of(part)[: len(columns), : len(columns)], wanted, np.outer(norms, norms))
        kept = np.flatnonzero(rng.random(len(columns)) < 0.7)
        gram.keep(kept)
        columns, part = columns[kept], part.narrowed(kept)


@pytest.mark.parametrize("layout", "CF")
@quick
@given(shapes)
def test_gram_rows_come_in_any_order(layout, shape):
    problem, X, rng = centred(layout, *shape)
    gram, order = GramCache(problem.fit.weights), rng.permutation(X.shape[1])
    wanted = X.T @ (problem.fit.weights[:, None] * X)
    sizes = np.sqrt(np.outer(wanted.diagonal(), wanted.diagonal()))
    for count in len(order) // 2, len(order):
        columns, block = order[:count], np.ix_(order[:count], order[:count])
        assert_close(
            gram.with_rows(problem.centred.design, columns)[:count, :count], wanted[block], sizes[block]
        )
        assert_close(gram.rows[:count], wanted[columns], sizes[columns])


@pytest.mark.parametrize("layout", "CF")
@pytest.mark.parametrize("shape", [(3, 5), (130, 2100), (1000, 37)])
def test_the_quantised_copy_stays_within_its_bound_even_for_the_worst_residual(layout, shape):
    problem, X, _ = centred(layout, *shape, seed=1)
    (design, _, curvatures, _), weights = problem.centred, problem.fit.weights
    copy = QuantisedCopy(design, curvatures)
    errors = copy.rmatvec(np.eye(len(X)))[1].T - X
    assert (np.sqrt(weights @ errors**2) <= copy.errors).all()
    assert np.median(copy.errors / (np.sqrt(curvatures) + 1e-300)) < 0.1


@pytest.mark.parametrize("layout", "CF")
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_quantised_sums_neither_overflow_nor_lose_a_rare_large_entry(monkeypatch, layout, kind):
    monkeypatch.setattr("gapbench.problems.designs.LEAST_NARROW", 0)
    X = np.ones((5001, 3), kind, order=layout)
    X[:, 1], X[7, 1], X[:, 2] = 0, 50, np.arange(5001) % 100 == 0
    problem, residual = Problem(X, X[:, 0], intercept=False), np.ones((1, 5001))
    copy = QuantisedCopy(problem.centred.design, problem.centred.curvatures)
    rounded, correlations = copy.rmatvec(residual)
    np.testing.assert_allclose(rounded, residual)
    np.testing.assert_allclose(correlations.ravel(), X.sum(axis=0), rtol=0.01)


@pytest.mark.parametrize(
    ("layout", "scan"), [("C", "quantised"), ("F", "quantised"), ("F", "gram"), ("sparse", "exact")]
)
def test_threads_do_not_change_the_answer(monkeypatch, layout, scan):
    data, pools = generate("ar1", n=50, p=2100), []
    problem = Problem(LAYOUTS[layout](data.X), data.y)
    monkeypatch.setattr(threads, "WORTH_SHARING", 0)
    monkeypatch.setattr(
        threads, "ThreadPoolExecutor", lambda count: pools.append(count) or ThreadPoolExecutor(count)
    )
    paths = []
    for count in 1, 4:
        with threadpool_limits(count):
            paths.append(solve_path(problem, lambda_grid(problem, 30), scan=scan).coefs)
            assert threads.threads_for(1) == count  # BLAS has them back
        assert set(pools) == ({count - 1} - {0})  # the calling thread takes a share too
    np.testing.assert_allclose(*paths, atol=1e-8)


def test_a_path_too_large_for_huge_pages_is_an_ordinary_array():
    data = generate("sparse", n=50, p=100_000, density=0.002)
    problem = Problem(data.X, data.y)
    path = pickle.loads(pickle.dumps(solve_path(problem, lambda_grid(problem, 90, 0.3))))
    assert not path.coefs[0].any()
    assert certify(problem, path.lams[-1], path.coefs[-1], path.intercepts[-1]).gap <= 1e-6
