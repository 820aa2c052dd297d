"""Time each adapter beside the fastest direct call of its library; fail if one is over 1.1 times as slow."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401 (loads its BLAS, so that the limit on threads finds it)
from threadpoolctl import threadpool_limits

from ...problems import FusedLasso, GroupLasso, Logistic, Problem, Slope, loss_named
from ...problems.arrays import Floats
from ...problems.data import RESPONSE_OF_LOSS, generate
from ...solvers import Solver, find_solver
from ...solvers.outside import adelie_adapter, glmnet_adapter, grpreg_adapter, softimpute_adapter
from ...solvers.outside.remote import Remote
from ..markdown import pipe_table
from . import direct_calls as direct
from .generators import orthonormal_groups

ALLOWED = 1.1
SAME_ANSWER = 0.01  # of the largest coefficient
LEAST_ROUNDS, SECONDS = 7, 1.0  # for each comparison

DirectCall = Callable[[Floats, Floats, Floats], Floats] | str


class Comparison(NamedTuple):
    adapter: Solver
    problem: Problem
    ratios: Floats  # λ ÷ λmax
    calls: Sequence[DirectCall]


def comparisons() -> list[Comparison]:
    def drawn(n: int, p: int, loss: str = "squared") -> Problem:
        data = generate("ar1", n=n, p=p, response=RESPONSE_OF_LOSS[loss], order="C")
        return Problem(data.X, data.y, loss_named(loss))

    def named(name: str, **settings: object) -> Solver:
        return find_solver(name).configured(**settings)

    wide, tall, small = drawn(200, 4000), drawn(5000, 200), drawn(100, 200)
    labels, cox = drawn(2000, 100, "logistic"), drawn(1000, 50, "cox")
    through_zero = Problem(labels.X, labels.y, Logistic(), intercept=False)
    slope = Problem(wide.X, wide.y, penalty=Slope(direct.slope_weights(wide.n_features)))
    blocks = orthonormal_groups(n=500, p=500, group_size=direct.GROUP_SIZE)
    grouped = Problem(blocks.X, blocks.y, penalty=GroupLasso(np.arange(500) // direct.GROUP_SIZE))
    gapped = Problem.completion(generate(n=300, p=200, response="completion").y)
    one, path = np.array([0.1]), np.geomspace(1, 0.05, 100)
    glmnet, adelie = named("glmnet", lead_in=0), named("adelie", lead_in=0)
    rows: list[tuple[Solver, Problem, Floats, Sequence[DirectCall]]] = [
        (named("sklearn"), wide, one, [direct.sklearn_estimator, direct.sklearn_unchecked]),
        (named("sklearn"), tall, one, [direct.sklearn_estimator, direct.sklearn_unchecked]),
        (named("sklearn"), tall, path, [direct.sklearn_unchecked]),
        (named("lars"), wide, one, [direct.lars]),
        (named("lars"), tall, one, [direct.lars]),
        (named("celer"), wide, one, [direct.celer]),
        (named("celer"), wide, path, [direct.celer]),
        (named("skglm"), wide, one, [direct.skglm_path]),
        (named("skglm"), small, path, [direct.skglm_path]),
        (named("skglm", gram=True), tall, one, [direct.skglm_gram]),
        (named("liblinear"), through_zero, one, [direct.liblinear]),
        (named("newton_cd"), through_zero, one, [direct.newton_cd]),
        (named("saga"), through_zero, one, [direct.saga]),
        (glmnet, wide, path, [direct.glmnet("gaussian"), direct.glmnet("gaussian", ", pmax = 400")]),
        (glmnet, tall, one, [direct.glmnet("gaussian")]),
        (glmnet, labels, path, [direct.glmnet("binomial")]),
        (glmnet, cox, one, [direct.glmnet("cox")]),
        (adelie, wide, path, [direct.adelie("gaussian")]),
        (adelie.configured(gram=True), tall, path, [direct.adelie("gaussian"), direct.ADELIE_COVARIANCE]),
        (adelie, labels, one, [direct.adelie("binomial")]),
        (adelie, cox, path, [direct.adelie("cox")]),
        (named("cvxpy"), Problem(small.X, small.y, penalty=FusedLasso(0.5)), one, [direct.cvxpy]),
        (named("sortedl1"), slope, one, [direct.sortedl1]),
        (named("grpreg", lead_in=0), grouped, path, [direct.GRPREG]),
        (named("softimpute"), gapped, np.array([0.4]), [direct.SOFTIMPUTE]),
    ]
    return [Comparison(*row) for row in rows]


CHILDREN = {
    name: Remote([installation.interpreter or installation.program, flag, source])
    for name, installation, flag, source in (
        ("glmnet", glmnet_adapter.R, "-e", direct.GLMNET_CHILD),
        ("grpreg", grpreg_adapter.R, "-e", direct.GRPREG_CHILD),
        ("softimpute", softimpute_adapter.R, "-e", direct.SOFTIMPUTE_CHILD),
        ("adelie", adelie_adapter.PYTHON, "-c", direct.PYTHON_CHILD),
    )
}


def _through_adapter(adapter: Solver, problem: Problem, lams: Floats) -> tuple[float, Floats]:
    tol = direct.TOL if len(adapter.tolerances) > 1 else adapter.tolerances[0]
    (answer,) = adapter.stretches(problem, lams, tol)
    coef = np.zeros(problem.coef_shape)
    coef[slice(None) if answer.columns is None else answer.columns] = answer.coefs[-1]
    assert answer.seconds is not None
    return answer.seconds, coef


def _directly(call: DirectCall, peer: str, problem: Problem, lams: Floats) -> tuple[float, Floats]:
    if isinstance(call, str):
        reply = CHILDREN[peer].call(problem.X, y=problem.y, lams=lams, call=call)
        return reply["seconds"], reply["coef"]
    X, y = problem.X.copy(), problem.y.copy()
    began = perf_counter()
    coef = call(X, y, lams)
    return perf_counter() - began, coef


def _runs(comparison: Comparison) -> list[Callable[[], tuple[float, Floats]]]:
    """The adapter and then each direct call, as functions that give seconds and coefficients."""
    adapter, problem, ratios, calls = comparison
    lams = ratios * problem.lambda_max()
    directly = (partial(_directly, call, adapter.name, problem, lams) for call in calls)
    return [partial(_through_adapter, adapter, problem, lams), *directly]


def agree(comparison: Comparison) -> bool:
    ours, *theirs = (run()[1] for run in _runs(comparison))
    return all(np.abs(coef - ours).max() <= SAME_ANSWER * np.abs(ours).max() for coef in theirs)


def measure(comparison: Comparison) -> tuple[float, float]:
    """The least time of the adapter and of any direct call, over interleaved rounds."""
    if not agree(comparison):  # this also imports and compiles
        raise RuntimeError(f"{comparison.adapter.name} and its direct call differ on {comparison.problem}")
    runs, end = _runs(comparison), perf_counter() + SECONDS
    rounds: list[list[float]] = []
    while len(rounds) < LEAST_ROUNDS or perf_counter() < end:
        rounds.append([run()[0] for run in runs])
    least = np.min(rounds, axis=0)
    return least[0], least[1:].min()


def main() -> int:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for the children
    rows, failed = [], False
    for each in comparisons():
        if reason := each.adapter.missing():
            print(reason, file=sys.stderr)
            failed = True
            continue
        with threadpool_limits(1):
            adapter, best = measure(each)
        failed |= adapter > ALLOWED * best
        figures = f"{1e3 * adapter:.1f}", f"{1e3 * best:.1f}", f"{adapter / best:.2f}"
        rows.append([each.adapter.name, repr(each.problem), str(len(each.ratios)), *figures])
    print(pipe_table(["Peer", "Problem", "Values of λ", "Adapter, ms", "Direct, ms", "Ratio"], rows))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
