"""Cyclic coordinate descent."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...problems import Problem
from ..inner.descent.coordinate import Descent, sweep
from ..interface import Iterate, solver
from .coordinate_descent import Epochs, coordinate_descent, supports
from .screening import run


def _in_order(descent: Descent, lam: float) -> Epochs:
    order = np.arange(descent.units.length())
    while True:
        yield sweep(descent, lam, order), 1.0


@solver(supports=supports)
def cyclic(problem: Problem, lam: float, start: Any = None, screening: bool = False) -> Iterator[Iterate]:
    """Coordinate descent that visits the columns in order."""
    yield from run(coordinate_descent(_in_order), problem, lam, start, screening)
