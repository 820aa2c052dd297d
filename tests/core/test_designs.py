"""Products with X against NumPy on the centred matrix, at sizes that leave every kind of remainder."""

import pickle

import numpy as np
import pytest
from gapbench.problems import L1, ElasticNet, GroupLasso, Logistic, Problem, certify
from gapbench.problems.data import generate
from gapbench.problems.designs import threads
from gapbench.problems.designs.sketch import estimates, sketch_of
from gapbench.solvers import lambda_grid, solve, solve_path
from gapbench.solvers.fast import lookout
from gapbench.solvers.inner.gram import GramByRows, GrowingGram
from gapbench.solvers.inner.ranking import keep_highest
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
    gram, columns, part = GrowingGram(weights), order[:0], None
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
    gram, p = GramByRows(problem.centred.design, problem.fit.weights), X.shape[1]
    for rows in np.array_split(rng.permutation(p), 2):
        gram.fetch(rows)
    wanted = X.T @ (problem.fit.weights[:, None] * X)
    norms = np.sqrt(wanted.diagonal())
    assert_close(gram.buffer[:p, :p], wanted, np.outer(norms, norms))


@pytest.mark.parametrize("layout", "CF")
@pytest.mark.parametrize("shape", [(3, 5), (130, 2100), (1000, 37)])
def test_a_sketch_stays_within_its_bound_even_for_the_worst_residual(layout, shape):
    problem, X, _ = centred(layout, *shape, seed=1)
    (design, _, curvatures, _), weights = problem.centred, problem.fit.weights
    sketch = sketch_of(design, curvatures, weights)
    errors = estimates(sketch, np.eye(len(X))).T - X
    assert (np.sqrt(weights @ errors**2) <= sketch.errors).all()
    assert np.median(sketch.errors / (np.sqrt(curvatures) + 1e-300)) < 0.1


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "options",
    [{}, {"penalty": GroupLasso(np.arange(1500) // 3)}, {"penalty": L1(positive=True)}, {"loss": Logistic()}],
    ids=["lasso", "group", "positive", "logistic"],
)
def test_answers_found_through_a_sketch_pass_the_certificate(monkeypatch, order, options):
    made = []
    monkeypatch.setattr(lookout, "SKETCH_FROM", 0)
    monkeypatch.setattr(lookout, "SKETCH_ROWS", 0)
    monkeypatch.setattr(
        lookout, "sketch_of", lambda *arguments: made.append(sketch_of(*arguments)) or made[-1]
    )
    data = generate("ar1", n=60, p=1500, order=order, response="labels" if "loss" in options else "gaussian")
    problem = Problem(data.X, data.y, **options)
    path = solve_path(problem, lambda_grid(problem, 40))
    assert made
    assert max(certify(problem, *row).gap for row in zip(*path[:3], strict=True)) <= 1e-6


@pytest.mark.parametrize("penalty", [L1(), ElasticNet(0.3)], ids=["lasso", "elastic net"])
def test_a_tall_path_and_a_warm_start_need_only_some_gram_rows(penalty):
    data = generate("ar1", n=5000, p=300, correlation=0.9)
    problem = Problem(data.X, data.y, penalty=penalty)
    path = solve_path(problem)
    true_gaps = np.array([certify(problem, *row).gap for row in zip(*path[:3], strict=True)])
    assert true_gaps.max() <= 1e-6
    np.testing.assert_allclose(path.gaps, true_gaps, atol=1e-10)
    assert solve(problem, path.lams[-1], start=(path.coefs[50], path.intercepts[50])).converged


@pytest.mark.parametrize("layout", LAYOUTS)
def test_threads_do_not_change_the_answer(monkeypatch, layout):
    data = generate("ar1", n=50, p=3500)
    problem = Problem(LAYOUTS[layout](data.X), data.y)
    monkeypatch.setattr(lookout, "SKETCH_FROM", 0)
    monkeypatch.setattr(lookout, "SKETCH_ROWS", 0)
    monkeypatch.setattr(threads, "WORTH_SHARING", 0)
    paths = []
    for count in 1, 4:
        with threadpool_limits(count):
            paths.append(solve_path(problem, lambda_grid(problem, 30)).coefs)
    np.testing.assert_allclose(*paths, atol=1e-8)


@quick
@given(st.lists(st.sampled_from([-3.0, 0.0, 1.0, 1.0 + 1e-9, 2.5, 1e6]), min_size=1), st.integers(1, 9))
def test_the_highest_scores_are_kept_whatever_the_ties(scores, most):
    scores, items = np.array(scores), np.arange(len(scores))
    kept = items[: keep_highest(items, scores, most)]
    assert (np.diff(kept) > 0).all()
    np.testing.assert_allclose(np.sort(scores[kept]), np.sort(scores)[-most:], atol=1e-6)


def test_a_path_too_large_for_huge_pages_is_an_ordinary_array():
    data = generate("sparse", n=50, p=100_000, density=0.002)
    problem = Problem(data.X, data.y)
    path = pickle.loads(pickle.dumps(solve_path(problem, lambda_grid(problem, 90, 0.3))))
    assert not path.coefs[0].any()
    assert certify(problem, path.lams[-1], path.coefs[-1], path.intercepts[-1]).gap <= 1e-6
