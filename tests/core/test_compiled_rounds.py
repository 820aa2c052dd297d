"""The dense lasso and elastic net, whose working-set rounds are compiled whole."""

import numpy as np
import pytest
from gapbench.problems import L1, ElasticNet, Problem, certify
from gapbench.problems.data import generate
from gapbench.solvers import lambda_grid, solve, solve_path
from gapbench.solvers.fast.plan import Plan
from gapbench.solvers.fast.squares import costs
from gapbench.solvers.fast.squares.compiled import CompiledPart
from gapbench.solvers.fast.working_set import WorkingSet
from sklearn.linear_model import ElasticNet as Reference

N, P = 40, 1200


def parts_used(problem, lam):
    run = WorkingSet(problem, Plan(), 1e-6)
    return [type(run.part) for _ in run.finish(np.array([lam]))]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_weighted_rows_give_scikit_learns_answer(order, l1_ratio):
    data, weights = generate("ar1", n=N, p=P, order=order), np.linspace(0, 2, N)
    problem = Problem(data.X + 3, data.y, penalty=ElasticNet(l1_ratio), sample_weight=weights)
    lam = problem.lambda_max() / 10
    reference = Reference(lam, l1_ratio=l1_ratio, tol=1e-13, max_iter=10**5).fit(data.X + 3, data.y, weights)
    assert set(parts_used(problem, lam)) == {CompiledPart}
    np.testing.assert_allclose(solve(problem, lam, tol=1e-12).coef, reference.coef_, atol=1e-5)


def test_a_support_that_outgrows_the_buffers_is_handed_on():
    data = generate("ar1", n=N, p=P)
    problem = Problem(data.X, data.y, penalty=ElasticNet(0.02))
    lam = problem.lambda_max() / 100
    assert parts_used(problem, lam)[-1] is not CompiledPart
    fit = solve(problem, lam)
    assert certify(problem, lam, fit.coef, fit.intercept).gap <= 1e-6
    assert solve(problem, lam / 2, start=fit[:2]).converged


@pytest.mark.parametrize("seed", range(12))
def test_every_gap_along_a_path_is_the_certificates(seed):
    """On correlated columns, one may violate in the middle of a batch of λ and not at its end."""
    data = generate(("factor", "block", "equicorrelated")[seed % 3], n=N, p=P, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, P)
    problem = Problem(data.X, data.y, penalty=L1(weights, positive=seed % 4 == 0))
    path = solve_path(problem, lambda_grid(problem, 150, 1e-3))
    true_gaps = [certify(problem, *row).gap for row in zip(*path[:3], strict=True)]
    assert max(true_gaps) <= 1e-6
    np.testing.assert_allclose(path.gaps, true_gaps, atol=1e-9)


@pytest.mark.parametrize("ratio", [0.02, 0.5])
def test_a_warm_start_from_either_side_reaches_the_cold_answer(ratio):
    data = generate("ar1", n=N, p=P)
    problem = Problem(data.X, data.y)
    top = problem.lambda_max()
    warm = solve(problem, top / 10, tol=1e-12, start=solve(problem, ratio * top)[:2])
    np.testing.assert_allclose(warm.coef, solve(problem, top / 10, tol=1e-12).coef, atol=1e-7)


def test_a_path_that_outgrows_the_usual_gram_matrix_keeps_it_to_the_end(monkeypatch):
    monkeypatch.setattr(costs, "MAX_GRAM_COLUMNS", 20)
    data = generate("ar1", n=N, p=P)
    problem = Problem(data.X, data.y)
    run = WorkingSet(problem, Plan(), 1e-6)
    run.use_general_part()
    stretches = list(filter(None, run._in_rounds(lambda_grid(problem), compiled=False)))
    assert run.part.gram.size == len(run.part.columns) > 20
    assert max(stretch.gaps.max() for stretch in stretches) <= 1e-6
