"""celer: working sets with dual extrapolation."""

from time import perf_counter
from typing import Any

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ..interface import Stretch
from .common.inputs import Centred, groups_of, l1_terms, own_design
from .common.peer import ladder, peer, python_package
from .common.support import GROUPS, INTERCEPT, PENALTY_WEIGHTS, POSITIVE, SPARSE, listed_in, model_of

SUPPORT = {
    ("squared", "l1"): {SPARSE, INTERCEPT, PENALTY_WEIGHTS, POSITIVE},
    ("squared", "elastic_net"): {SPARSE, INTERCEPT, PENALTY_WEIGHTS, POSITIVE},
    ("squared", "group"): {SPARSE, INTERCEPT, GROUPS},
    ("multi-task", "group"): {INTERCEPT},
    ("logistic", "l1"): {SPARSE},
}
MAX_WORKING_SETS = 10_000  # it allocates an array of this length; a solve takes tens


@peer(supports=listed_in(SUPPORT), tolerances=ladder(0.5, 5e-15), **python_package("celer"))
def celer(problem: Problem, lams: Floats, tol: float) -> Stretch:
    """celer's working sets with dual extrapolation (`celer_path`, `mtl_path`)."""
    from celer.homotopy import celer_path, mtl_path

    X, y, model = own_design(problem), problem.y.copy(), model_of(problem)
    settings: dict[str, Any] = {"alphas": lams}
    if model == "logistic":
        y = 2 * y - 1
        settings.update(pb="logreg", alphas=lams * problem.n_samples, use_PN=True)  # it sums the loss
    elif model == "squared" and problem.penalty.name == "group":
        groups = groups_of(problem)
        members = [group.tolist() for group in np.split(groups.columns, groups.edges[1:-1])]
        settings.update(pb="grouplasso", groups=members, weights=groups.weights)
    elif model == "squared":
        settings.update(pb="lasso", **l1_terms(problem)._asdict())
    path = mtl_path if model == "multi-task" else celer_path
    began = perf_counter()
    data = Centred(problem, X, y)
    _, coefs, _ = path(
        data.X, data.y, tol=tol, prune=True, max_iter=MAX_WORKING_SETS, **settings, **data.keywords
    )
    seconds = perf_counter() - began
    return Stretch(coefs.T, data.intercepts(coefs.T), seconds=seconds)
