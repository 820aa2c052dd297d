"""Reads X for the scores of the blocks outside the working set."""

from typing import Any, NamedTuple

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.designs import DenseDesign
from ...problems.designs.products import CACHED
from ...problems.designs.sketch import Sketch, estimates, sketch_of
from ...problems.jit import kernel
from ...problems.penalties.separable import NO_SLACK, Separable, fill_scores

SKETCH_FROM, SKETCH_ROWS = 600_000, 100  # entries and rows; a smaller X is read about as fast
SKETCH_SCANS = 3  # that repay making one, or half as many again if X is in the cache
VERY_WIDE = 50  # columns for each row, with which it takes a round more to find the support
SKETCH_TASKS = 4  # it takes a pass for each, where X takes one for all


def sketch_for(problem: Problem, scans: float) -> Sketch | None:
    """A sketch of X, if so many scans repay it."""
    design, _, curvatures, _ = problem.centred
    if not isinstance(design, DenseDesign) or problem.fit.tasks > SKETCH_TASKS:
        return None
    scans += design.shape[1] > VERY_WIDE * design.shape[0]
    repaid = scans > SKETCH_SCANS * (1 if design.entries > CACHED else 1.5)
    if repaid and design.entries > SKETCH_FROM and design.shape[0] >= SKETCH_ROWS:
        return sketch_of(design, curvatures, problem.fit.weights)
    return None


class Lookout(NamedTuple):
    problem: Problem
    sketch: Sketch | None

    def scan(self, residual: Floats, out: Floats) -> None:
        """Every block's score, from the sketch if there is one."""
        (design, *_), sketch, term = self.problem.centred, self.sketch, self.problem.term
        assert isinstance(term, Separable)
        correlations = estimates(sketch, residual) if sketch else design.rmatvec(residual)
        fill_scores(term.units, correlations.ravel(), NO_SLACK, out)

    def exact_scores(self, blocks: Ints, residuals: Floats, scores: Floats) -> None:
        """Fill a row for each block with its score at each residual."""
        (count, tasks, n), design, term = residuals.shape, self.problem.centred.design, self.problem.term
        assert isinstance(term, Separable)
        columns, flat = term.columns_of(blocks), residuals.reshape(-1, n)
        if design.take_cost * len(columns) < min(len(flat), 3) * design.shape[1]:
            correlations = design.rmatvec_of(columns, flat)
        else:
            correlations = design.rmatvec(flat)[columns]
        _score_each(
            term.select(term.units_of(blocks)).units,
            correlations.reshape(-1, count, tasks),
            np.empty(len(columns) * tasks),
            np.empty(len(blocks)),
            scores,
        )


@kernel
def _score_each(units: Any, correlations: Floats, flat: Floats, scores: Floats, out: Floats) -> None:
    """`correlations` are by column, residual and task."""
    columns, count, tasks = correlations.shape
    for i in range(count):
        for j in range(columns):
            for k in range(tasks):
                flat[j * tasks + k] = correlations[j, i, k]
        fill_scores(units, flat, flat[:0], scores)
        for block in range(len(scores)):
            out[block, i] = scores[block]
