"""Gap-safe screening (Ndiaye, Fercoq, Gramfort and Salmon 2017) around any algorithm.

The dual is strongly concave, so its optimum lies within √(2·smoothness·gap) of any feasible point. A block that
stays below λ throughout that ball is zero in every solution.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Mask
from ...problems.certificate import examine
from ...problems.penalties import Separable
from ..interface import Iterate, Start, Unsupported
from ..start import starting_point

Steps = Iterator[tuple[Floats, Floats, float]]  # coefficients, intercept, epochs since the last
Sweeps = Iterator[tuple[Floats, Floats, float, float]]  # and the worst KKT violation met in them
Algorithm = Callable[[Problem, float, Floats, Floats], Steps | Sweeps]

PERIOD = 10
WORTH_RESTARTING = 0.9  # the share of survivors below which the algorithm moves to a smaller problem


def run(
    algorithm: Algorithm, problem: Problem, lam: float, start: Start, screening: bool = False
) -> Iterator[Iterate]:
    coef, intercept = starting_point(problem, start)
    if screening:
        yield from _screened(algorithm, problem, lam, coef, intercept)
        return
    epochs = 0.0
    for step in algorithm(problem, lam, coef, intercept):
        epochs += step[2]
        violation = step[3] if len(step) == 4 else None
        yield Iterate(*problem.from_centred(*step[:2]), epochs, violation=violation)


def _screened(
    algorithm: Algorithm, problem: Problem, lam: float, coef: Floats, intercept: Floats
) -> Iterator[Iterate]:
    if problem.fit.smoothness is None:
        raise Unsupported(f"screening needs bounded curvature, which the {problem.loss.name} loss lacks")
    if not (problem.convex and problem.term.sets_zeros()):
        raise Unsupported(
            "screening needs a convex penalty that sets columns to zero one by one or in groups"
        )
    part, columns, whole, epochs = problem, np.arange(problem.n_features), coef.copy(), 0.0
    while True:
        assert isinstance(part.term, Separable)
        steps = (step[:3] for step in algorithm(part, lam, coef, intercept))
        for count, (coef, intercept, spent) in enumerate(steps):
            whole[columns], epochs = coef, epochs + spent * len(columns) / len(whole)
            yield Iterate(*problem.from_centred(whole, intercept), epochs, len(columns))
            if count % PERIOD == 0:
                alive = survivors(part, lam, coef, intercept)
                if 0 < np.count_nonzero(alive) < WORTH_RESTARTING * len(alive):
                    break
        else:
            return
        blocks = np.flatnonzero(alive)
        kept = part.term.columns_of(blocks)
        part = part.restricted(kept, part.term.select(part.term.units_of(blocks)))
        whole[columns], columns, coef = 0.0, columns[kept], coef[kept]


def survivors(problem: Problem, lam: float, coef: Floats, intercept: Floats) -> Mask:
    """Which blocks may be non-zero in a solution, judging from this point."""
    term, smoothness = problem.term, problem.fit.smoothness
    assert isinstance(term, Separable) and smoothness is not None
    certificate, correlations = examine(problem, lam, coef, intercept)
    if correlations is None:
        return np.ones(term.block_count(), bool)
    radius = math.sqrt(
        2 * smoothness * (certificate.gap + 1e-14) * certificate.scale
    )  # with room for rounding
    return (term.score_bounds(correlations, radius, problem.centred.curvatures) >= lam) | term.free_blocks()
