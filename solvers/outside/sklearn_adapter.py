"""scikit-learn's coordinate descent."""

from time import perf_counter

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ..interface import Stretch
from .common.inputs import Centred, l1_terms, own_design
from .common.peer import NO_CAP, ladder, peer, python_package
from .common.support import INTERCEPT, POSITIVE, RIDGE, SAMPLE_WEIGHTS, SPARSE, listed_in

USUAL = {SPARSE, INTERCEPT, SAMPLE_WEIGHTS}
SUPPORT = {
    ("squared", "l1"): USUAL | {POSITIVE},
    ("squared", "elastic_net"): USUAL | {POSITIVE, RIDGE},
    ("multi-task", "group"): USUAL,
}


# Its tol is a gap relative to twice our scale, so a rung of 5e-7 asks for exactly 1e-6.
@peer(supports=listed_in(SUPPORT), tolerances=ladder(0.5, 5e-16), **python_package("sklearn", "scikit-learn"))
def sklearn(problem: Problem, lams: Floats, tol: float, screening: bool = True, gram: bool = True) -> Stretch:
    """scikit-learn's coordinate descent (`enet_path`), on the Gram matrix if X is dense and tall."""
    from sklearn.linear_model import enet_path

    terms = l1_terms(problem)
    X = problem.X if isinstance(problem.X, np.ndarray) else own_design(problem)
    began = perf_counter()
    data = Centred(problem, X, problem.y)
    _, coefs, _ = enet_path(
        data.X,
        data.y,
        alphas=lams,
        l1_ratio=terms.l1_ratio,
        positive=terms.positive,
        tol=tol,
        max_iter=NO_CAP,
        precompute="auto" if gram and problem.y.ndim == 1 else False,
        copy_X=False,
        do_screening=screening,
        **data.keywords,
    )
    seconds = perf_counter() - began
    return Stretch(coefs.T, data.intercepts(coefs.T), seconds=seconds)
