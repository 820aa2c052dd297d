"""`gapbench compile`: solve a small problem of each kind by each route, which caches every kernel on the way."""

import itertools
import multiprocessing
import operator
import os
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile

import numpy as np
import psutil
from scipy import sparse
from tqdm import tqdm

from ...problems import LOSSES, ElasticNet, Problem, certify, designs, loss_named, penalty_named
from ...problems.arrays import Floats, Matrix
from ...problems.jit.cache import cache_folder
from ...solvers import Unsupported, lambda_grid, policy, solve, solve_path

ROWS, COLUMNS = 40, 12
# Some methods are chosen only for a problem as large as these.
LARGER_SHAPE, TALL_SHAPE, COMPLETION_SHAPE = (300, 2000), (5000, 300), (120, 120)
PENALTIES: dict[str, dict[str, object]] = {
    "l1": {},
    "group": {"groups": np.arange(COLUMNS) // 3},
    "mcp": {},
    "box": {"lower": -1.0, "upper": 1.0},
    "slope": {},
    "fused": {"l1_ratio": 0.5},
}
STORAGES = "sparse", "float64", *(np.dtype(kind).name for kind in designs.NARROW_TYPES)
TEXTBOOK = "cyclic", "greedy", "fista", "strong", "anderson"


def main(arguments: Namespace) -> int:
    losses = [loss_named(name).name for name in arguments.losses or LOSSES]
    folder = cache_folder("solvers").parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(f"cannot write the cache in {folder} ({error.strerror}); set NUMBA_CACHE_DIR") from None
    kinds = itertools.product(PENALTIES, losses, STORAGES)
    jobs: list[Callable[[], None]] = [partial(_compile, *kind) for kind in kinds]
    if "squared" in losses:
        jobs += [_compile_ridge, _compile_large_lasso, _compile_completion]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count()
    with ProcessPoolExecutor(min(cores, len(jobs)), multiprocessing.get_context("spawn")) as pool:
        list(tqdm(pool.map(operator.call, jobs), "compiling", len(jobs), disable=None, unit="model"))
    print(f"the kernels are in {folder}")
    return 0


def _compile(penalty: str, loss: str, storage: str) -> None:
    """Like the other jobs, it runs in a process of its own."""
    designs.LEAST_NARROW = 0  # so that a small matrix keeps its type, as a large one does
    model = loss_named(loss), penalty_named(penalty, **PENALTIES[penalty])
    for X, y in itertools.product(_layouts(storage), _responses(loss)):
        plain = Problem(X, y, *model)
        _take_each_route(plain)
        if penalty == "l1":  # whose sweep has a kernel for unequal weights
            weighted = Problem(X, y, *model, sample_weight=1 + np.arange(ROWS) % 2)
            solve(weighted, weighted.lambda_max() / 2, "cyclic", tol=1e-3)
        if not plain.fit.of_difference:  # any other loss takes its offset out of y
            offset = np.random.default_rng(0).normal(0, 0.1, (ROWS, *plain.coef_shape[1:]))
            _take_each_route(Problem(X, y, *model, offset=offset))


def _take_each_route(problem: Problem) -> None:
    lams, is_lasso = lambda_grid(problem, 8, 0.5), problem.penalty.name == "l1"
    for scan, inner in itertools.product(("auto", *policy.SCANS), ("auto", *policy.INNER_SOLVERS)):
        # Only least squares ever descends on a lasso.
        if problem.loss.name == "squared" or not is_lasso or inner not in ("naive", "covariance"):
            with suppress(Unsupported):
                path = solve_path(problem, lams, tol=1e-3, scan=scan, inner=inner)
    if problem.fit.least_squares:  # a looser tolerance descends on float32 columns
        with suppress(Unsupported):
            solve(problem, lams[-1], tol=policy.ROUNDED_TOL / 10, inner="naive")
    certify(problem, lams[-1], path.coefs[-1], path.intercepts[-1])
    for name in TEXTBOOK if is_lasso else ():
        solve(problem, lams[1], name, tol=1e-3)


def _compile_ridge() -> None:
    dense = _layouts("float64", LARGER_SHAPE)
    # Columns with a far mean are shifted, in a copy, which is another type to numba.
    for X in *dense, *(X + 100 for X in dense), sparse.random_array(LARGER_SHAPE, density=0.02, rng=0):
        problem = Problem(X, np.arange(X.shape[0]) % 3, penalty=ElasticNet(0))
        certify(problem, 1.0, *solve(problem, 1.0)[:2])


def _compile_large_lasso() -> None:
    """Only in a larger problem are columns dropped from a working set, or Gram rows chosen with care."""
    for shape, scan in (LARGER_SHAPE, "exact"), (TALL_SHAPE, "gram"):
        for X in _layouts("float64", shape):
            problem = Problem(X, X[:, :30].sum(axis=1) + 10 * np.cos(np.arange(len(X))))
            solve(problem, 0.01 * problem.lambda_max(), scan=scan)


def _compile_completion() -> None:
    Y = sparse.random_array(COMPLETION_SHAPE, density=0.5, rng=0)
    for problem in Problem.completion(Y), Problem.completion(np.where(Y.toarray(), Y.toarray(), np.nan)):
        solve_path(problem, lambda_grid(problem, 3, 0.05), tol=1e-3)


def _layouts(storage: str, shape: tuple[int, int] = (ROWS, COLUMNS)) -> list[Matrix]:
    X = np.random.default_rng(0).normal(size=shape)
    if storage == "sparse":
        return [sparse.csc_array(X)]
    values = X if np.dtype(storage).kind == "f" else 2 * np.abs(X)
    return [values.astype(storage, order="C"), values.astype(storage, order="F")]


def _responses(loss: str) -> list[Floats]:
    counts: Floats = np.arange(ROWS, dtype=np.float64) % 3
    if loss == "squared":
        return [counts, np.column_stack([counts, counts == 1])]
    if loss == "cox":
        return [np.column_stack([np.arange(ROWS), counts > 0])]
    return [np.minimum(counts, 1) if loss == "logistic" else counts]
