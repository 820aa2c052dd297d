"""Cyclic coordinate descent."""

from collections.abc import Iterator

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, unsigned
from ...problems.jit import inlined, kernel
from ...problems.penalties import Separable
from ...problems.penalties.elastic_net import NetUnits
from ..interface import Iterate, Start, solver
from ..quadratic.coordinate import Descent, sweep
from .coordinate_descent import Epochs, coordinate_descent, supports
from .in_order import in_order
from .screening import run


def _cyclically(descent: Descent, term: Separable, lam: float) -> Epochs:
    descent, units = descent._replace(model=in_order(descent.model)), descent.units
    if isinstance(units, NetUnits):
        thresholds = lam * units.weights * units.l1
        while True:
            yield _soft_threshold_sweep(descent, lam, thresholds), 1.0
    order = np.arange(units.length())
    while True:
        yield sweep(descent, lam, order), 1.0


@kernel
def _soft_threshold_sweep(descent: Descent, lam: float, thresholds: Floats) -> float:
    """`sweep`, with the commonest outcome, that a zero stays zero, in a tight loop of its own."""
    worst, q = 0.0, _next_to_move(descent, thresholds, 0)
    while q < len(thresholds):
        worst = max(worst, descent.update(unsigned(q), lam))
        q = _next_to_move(descent, thresholds, q + 1)
    return worst


@inlined
def _next_to_move(descent: Descent, thresholds: Floats, first: int) -> int:
    model, coef = descent.model, descent.coef
    for q in range(unsigned(first), unsigned(len(coef))):
        if coef[q] != 0 or abs(model.correlation(q)) > thresholds[q]:
            return int(np.int64(q))
    return len(coef)


@solver(supports=supports)
def cyclic(problem: Problem, lam: float, start: Start = None, screening: bool = False) -> Iterator[Iterate]:
    """Coordinate descent that visits the columns in order."""
    yield from run(coordinate_descent(_cyclically), problem, lam, start, screening)
