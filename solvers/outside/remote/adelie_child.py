"""The side of adelie_adapter.py that runs in adelie's environment."""

from time import perf_counter
from typing import Any

import adelie
import numpy as np
from gapbench_wire import serve

NO_CAP = 10**9


def answer(X: Any, **request: Any) -> dict[str, Any]:
    return bounded(X, **request) if "box" in request else penalised(X, **request)


def bounded(X: Any, y: Any, box: Any, wanted: int, **settings: Any) -> dict[str, Any]:
    lower, upper = np.ascontiguousarray(box)
    began = perf_counter()
    state = adelie.solver.bvls(_matrix(X), y, lower, upper, max_iters=NO_CAP, **settings)
    seconds = perf_counter() - began
    coefs, columns = np.tile(state.beta, (wanted, 1)), np.arange(X.shape[1])
    return {"coefs": coefs, "intercepts": np.zeros(wanted), "columns": columns, "seconds": seconds}


def penalised(
    X: Any,
    y: Any,
    weights: Any,
    model: str,
    ties: str | None,
    lams: Any,
    wanted: int,
    order: Any,
    groups: Any,
    positive: bool,
    tol: float,
    **settings: Any,
) -> dict[str, Any]:
    if (np.diff(order) != 1).any():
        X = X[:, order]  # a group's columns must be adjacent
        X = np.asfortranarray(X) if isinstance(X, np.ndarray) else X
    if model == "multinomial":
        y = np.eye(int(y.max()) + 1)[y.astype(int)]
    y, groups = np.ascontiguousarray(y), groups.astype(int)
    if positive:
        settings["constraints"] = [adelie.constraint.lower(np.zeros(1)) for _ in groups]

    began = perf_counter()
    state = adelie.grpnet(
        _matrix(X),
        _family(model, y, weights, ties),
        groups=groups,
        lmda_path=lams,
        tol=tol,
        irls_tol=tol,
        max_iters=NO_CAP,
        irls_max_iters=NO_CAP,
        early_exit=False,
        progress_bar=False,
        **settings,
    )
    seconds = perf_counter() - began

    solved = state.betas.shape[0]
    if solved == 0:
        raise RuntimeError("adelie gave up before its first λ")
    # If it gave up part of the way, its last answer stands for the rest and the certificate shows it.
    steps = np.minimum(np.arange(len(lams))[-wanted:], solved - 1)
    tasks = () if model == "cox" else y.shape[1:]
    width = int(np.prod(tasks))
    betas = state.betas[steps]
    used = np.unique(betas.indices // width)
    coefs = betas[:, (used[:, None] * width + np.arange(width)).ravel()].toarray()
    return {
        "coefs": coefs.reshape(wanted, len(used), *tasks),
        "intercepts": np.asarray(state.intercepts)[steps],
        "columns": order[used],
        "seconds": seconds,
    }


def _matrix(X: Any) -> Any:
    return X if isinstance(X, np.ndarray) else adelie.matrix.sparse(X)


def _family(model: str, y: Any, weights: Any, ties: str | None) -> Any:
    if model == "cox":
        time, event = y.T.copy()
        return adelie.glm.cox(np.full(len(y), time.min() - 1), time, event, weights=weights, tie_method=ties)
    name = {"squared": "gaussian", "logistic": "binomial", "multi-task": "multigaussian"}.get(model, model)
    return getattr(adelie.glm, name)(y, weights=weights)


if __name__ == "__main__":
    serve(answer)
