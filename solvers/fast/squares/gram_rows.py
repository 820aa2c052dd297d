"""Chooses which rows of a Gram matrix to compute next. A unit stays at zero until it has its rows."""

from typing import Any

import numpy as np

from ....problems.arrays import Floats, Ints, Mask
from ....problems.designs import DenseDesign
from ....problems.designs.products import UNWEIGHTED
from ....problems.jit import inlined, kernel
from ....problems.penalties import Separable
from ....problems.simd import LANES
from ...inner.gram import GramByRows
from ...inner.ranking import keep_highest
from ..plan import ROUND_OVERHEAD

NONE_MISSING = np.empty(0, bool)
HIT_RATE = 0.85
SAMPLE = 256  # rows of X that show which candidates resemble one another
SHORTLIST = 4  # candidates compared for each that is chosen


def is_dear(gram: GramByRows) -> bool:
    """Whether it pays to take trouble over saving a pass."""
    return gram.design.shape[0] >= 8 * SAMPLE and gram.design.entries > 2 * ROUND_OVERHEAD


def next_rows(gram: GramByRows, term: Separable, coef: Floats, correlations: Floats, lam: float) -> Ints:
    """A warm start's columns, or those most likely to enter: a panel, or more if nearly all so far were needed."""
    active, count, p = int(np.count_nonzero(coef)), term.units.length(), len(coef)
    if active and not gram.known:
        return term.columns_of(term.nonzero_blocks(coef).nonzero()[0])
    hits, single = active > HIT_RATE * gram.known * term.tasks, count == coef.size == p
    most = LANES * (1 + gram.known // (3 * LANES) if hits else SHORTLIST if single and is_dear(gram) else 1)
    most = max(most * min(count, p) // p, 1)  # as a number of units
    units, scores = np.empty(count, np.int64), np.empty(count)
    units = units[: _rank(term.units, coef.ravel(), correlations, lam, gram.missing, most, units, scores)]
    columns = term.members(units) if term.tasks == 1 else np.unique(term.members(units) // term.tasks)
    if hits or not single or len(columns) <= LANES:
        return columns
    design, likeness = gram.design, np.empty((len(columns), len(columns)))
    sample = design.X[:SAMPLE, columns] - (0.0 if design.means is None else design.means[columns])
    DenseDesign(np.asfortranarray(sample)).gram(UNWEIGHTED, likeness)
    _score(term.units, coef.ravel(), correlations, lam, units, scores)
    thresholds = np.abs(correlations[columns]) - scores[: len(units)]
    return columns[_spread_out(likeness, correlations[columns], thresholds, np.zeros(len(columns), bool))]


@inlined
def missing_breach(units: Any, coef: Floats, correlations: Floats, lam: float, missing: Mask) -> float:
    """The worst KKT breach of a unit without its rows."""
    worst = 0.0
    for u in range(units.length() if len(missing) else 0):
        if _lacks_rows(units, u, coef, missing):
            worst = max(worst, units.breach(u, coef, correlations, lam))
    return worst


@inlined
def _lacks_rows(units: Any, u: int, coef: Floats, missing: Mask) -> bool:
    q = np.int64(units.member(u, 0))
    return missing[q if len(coef) == len(missing) else q // (len(coef) // len(missing))]  # type: ignore[no-any-return]


@kernel
def _rank(
    units: Any,
    coef: Floats,
    correlations: Floats,
    lam: float,
    missing: Mask,
    most: int,
    out: Ints,
    scores: Floats,
) -> int:
    count = 0
    for u in range(units.length()):
        out[count] = u
        count += _lacks_rows(units, u, coef, missing)
    _score(units, coef, correlations, lam, out[:count], scores)
    return keep_highest(out[:count], scores[:count], most)


@kernel
def _score(units: Any, coef: Floats, correlations: Floats, lam: float, chosen: Ints, out: Floats) -> None:
    """Each chosen unit's KKT breach or, as a negative number, how far it is from one."""
    for i, u in enumerate(chosen):
        breach = units.breach(u, coef, correlations, lam)
        out[i] = breach if breach > 0 else min(units.entry(u, correlations, 0.0) - lam, 0.0)


@kernel
def _spread_out(likeness: Floats, correlations: Floats, thresholds: Floats, chosen: Mask) -> Mask:
    """Greedy coordinate descent on the sample, so that each choice discounts the columns like it."""
    for _ in range(min(LANES, len(chosen))):
        best, excess = 0, -np.inf
        for j in range(len(chosen)):
            if not chosen[j] and not abs(correlations[j]) - thresholds[j] <= excess:
                best, excess = j, abs(correlations[j]) - thresholds[j]
        chosen[best] = True
        if excess > 0 and likeness[best, best] > 0:
            step = 0.7 * np.sign(correlations[best]) * excess / likeness[best, best]
            for j in range(len(chosen)):
                correlations[j] -= step * likeness[best, j]
    return chosen
