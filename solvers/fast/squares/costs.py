"""What each way of solving least squares should cost, in units of reading one entry of X."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ....problems import Problem
from ....problems.designs import DenseDesign, Design
from ....problems.designs.products import CACHED
from ....problems.simd import LANES
from ..plan import MAX_GRAM_COLUMNS, MAX_PATH_GRAM_COLUMNS, ROUND_OVERHEAD, factor_cost, sweep_cost
from ..rounds import ROUGH_TOL

if TYPE_CHECKING:
    from .least_squares import LeastSquares

# Up to this many columns, Gram rows beat a working set at λmax/10; deeper, and along a path, up to three times.
BY_ROWS_WIDTH = 333
DENSE_SWEEPS, SPARSE_SWEEPS = 40.0, 12.0  # for each λ, until descent has shown its pace
ROUGH_SHARE = 0.7  # of those, for a rough solve, whose Gram matrix may serve the later ones too
RIDGE_SHARE = 0.3  # of those: a ridge term bounds the curvature, and the gap then falls as the error squared


def likely_sweeps(problem: Problem) -> float:
    sweeps = DENSE_SWEEPS if isinstance(problem.centred.design, DenseDesign) else SPARSE_SWEEPS
    return sweeps * (RIDGE_SHARE if problem.term.smooth_dual and problem.term.has_entries() else 1)


def rows_beat_a_working_set(design: Design, lams: int, depth: float) -> bool:
    """The larger the share of the columns that enter, the less a working set saves."""
    p, small = design.shape[1], design.entries < ROUND_OVERHEAD / 8
    if p <= BY_ROWS_WIDTH * (1 + small) or p > 3 * BY_ROWS_WIDTH:
        return p <= 3 * BY_ROWS_WIDTH
    return lams >= 10 or p <= BY_ROWS_WIDTH * depth / math.log(10)


def compiled_rounds_pay(design: DenseDesign, lams: int) -> bool:
    """Whether they beat the Gram matrix of all the columns, or some of its rows."""
    n, p = design.shape
    if lams >= 10:
        return p > (1.5 if p > n else 3) * BY_ROWS_WIDTH
    if p > n:
        return design.gram_cost() > ROUND_OVERHEAD
    # Gram rows are bound by arithmetic, and rounds by reading X and gathering its columns.
    return p > LANES * (18 if design.X.flags.f_contiguous or design.entries < CACHED else 36)


def gram_limit(part: "LeastSquares") -> int:
    on_a_path = part.lams_ahead > 1 or part.gram.size > MAX_GRAM_COLUMNS
    return MAX_PATH_GRAM_COLUMNS if on_a_path and isinstance(part.design, DenseDesign) else MAX_GRAM_COLUMNS


def wants_gram(part: "LeastSquares", tol: float) -> bool:
    assert part.design is not None
    if len(part.columns) > gram_limit(part):
        return False
    if part.plan.gram is None and part.design.gram_cost() < ROUND_OVERHEAD:
        return True
    count, sweeps = len(part.columns), part.by_descent.expected_sweeps * part.lams_ahead
    sweeps *= ROUGH_SHARE if tol >= ROUGH_TOL else 1
    unknown = part.design.gram_cost() * (1 - (part.gram.size / count) ** 2)
    support = max(int(np.count_nonzero(part.coef)), count // 4)
    using = _active_set_cost(part, support) if part.can_be_exact else sweeps * count * (2 * support + 100)
    return part.plan.wants_gram(unknown + using, sweeps * sweep_cost(part.design) * part.coef.shape[1])


def _active_set_cost(part: "LeastSquares", support: int) -> float:
    count, ridge = len(part.columns), part.term.smooth_dual
    support = min(support, count if ridge else part.problem.n_samples)
    factorings = 1 + part.lams_ahead / 10 if ridge else part.by_active_set.factor is None
    return factorings * factor_cost(support) + part.lams_ahead * support * (
        4 * count + support * math.sqrt(support)
    )
