"""scikit-learn's SAGA."""

from ...problems import Problem
from ...problems.arrays import Floats
from ..interface import Stretch
from .common.logistic import logistic_regression
from .common.peer import ladder, peer, python_package
from .common.support import INTERCEPT, RIDGE, SAMPLE_WEIGHTS, SPARSE, listed_in

SUPPORT = {
    (model, penalty): {SPARSE, INTERCEPT, SAMPLE_WEIGHTS, RIDGE}
    for model in ("logistic", "multinomial")
    for penalty in ("l1", "elastic_net")
}


def _two_classes(problem: Problem) -> str | None:
    return "it fits two classes as a logistic model" if problem.coef_shape[1:] == (2,) else None


@peer(
    supports=listed_in(SUPPORT, also=_two_classes),
    tolerances=ladder(0.1, 1e-13),
    **python_package("sklearn", "scikit-learn"),
)
def saga(problem: Problem, lams: Floats, tol: float) -> Stretch:
    """scikit-learn's stochastic average gradient method."""
    return logistic_regression(problem, lams, tol, "saga")
