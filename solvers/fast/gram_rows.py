"""Chooses the rows of a Gram matrix that descent needs next. A unit stays at zero until it has its rows."""

from typing import Any

import numpy as np

from ...problems.arrays import Floats, Ints, Mask
from ...problems.jit import inlined, kernel
from ...problems.penalties import Separable
from ...problems.simd import LANES


def next_rows(term: Separable, coef: Floats, correlations: Floats, lam: float, missing: Mask) -> Ints:
    """The columns of the blocks most likely to be non-zero at `lam`: at most twice as many as are known."""
    columns, scores = missing.nonzero()[0], np.zeros(len(missing))
    _score_columns(term.units, coef, correlations, term.tasks, scores)
    scores = scores[columns]
    wanted = min(int(np.count_nonzero(scores > lam)), len(missing) - len(columns))
    count = (wanted // LANES + 1) * LANES  # a pass costs the same for any number up to LANES
    if count >= len(columns):
        return columns
    ordered = np.sort(scores)
    chosen: Mask = (scores > ordered[-count - 1]) | (scores == ordered[-1])  # ties keep a block whole
    return columns[chosen]


@kernel
def _score_columns(units: Any, coef: Floats, correlations: Floats, tasks: int, out: Floats) -> None:
    for u in range(units.length()):
        score = units.entry(u, correlations, 0.0) if units.weights[u] > 0 else np.inf
        for t in range(units.size(u)):
            score = np.inf if coef[units.member(u, t)] != 0 else score
        for t in range(units.size(u)):
            j = np.int64(units.member(u, t)) // tasks
            out[j] = max(out[j], score)


@inlined
def missing_breach(units: Any, coef: Floats, correlations: Floats, lam: float, missing: Mask) -> float:
    """The worst KKT breach of a unit without its rows. `missing` is by coefficient, or empty if none is."""
    worst = 0.0
    for u in range(units.length() if len(missing) else 0):
        if missing[units.member(u, 0)]:
            worst = max(worst, units.breach(u, coef, correlations, lam))
    return worst
