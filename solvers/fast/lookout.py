"""Reads X for the scores of the blocks outside the working set."""

from typing import NamedTuple

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.designs import DenseDesign
from ...problems.designs.sketch import Sketch, estimates, sketch_of
from ...problems.penalties import Separable

SKETCH_FROM = 400_000  # entries
SKETCH_SCANS = 2.5  # that repay making one
SKETCH_TASKS = 4  # it takes a pass for each, where X takes one for all


def sketch_for(problem: Problem, scans: float) -> Sketch | None:
    """A sketch of X, if so many scans repay it."""
    design, _, curvatures, _ = problem.centred
    if not isinstance(design, DenseDesign) or problem.fit.tasks > SKETCH_TASKS:
        return None
    if scans > SKETCH_SCANS and design.entries > SKETCH_FROM:
        return sketch_of(design, curvatures, problem.fit.weights)
    return None


class Lookout(NamedTuple):
    problem: Problem
    term: Separable
    sketch: Sketch | None

    def scan(self, residual: Floats, out: Floats) -> None:
        """Every block's score, from the sketch if there is one."""
        design, sketch = self.problem.centred.design, self.sketch
        correlations = estimates(sketch, residual) if sketch else design.rmatvec(residual)
        out[:] = self.term.scores(correlations.reshape(1, -1))

    def exact_scores(self, blocks: Ints, residuals: Floats, scores: Floats) -> None:
        """Fill a row for each block with its score at each residual."""
        (count, tasks, n), design, term = residuals.shape, self.problem.centred.design, self.term
        columns, flat = term.columns_of(blocks), residuals.reshape(-1, n)
        if design.take_cost * len(columns) < min(len(flat), 3) * design.shape[1]:
            correlations = design.rmatvec_of(columns, flat)
        else:
            correlations = design.rmatvec(flat)[columns]
        by_lam = np.ascontiguousarray(correlations.reshape(-1, count, tasks).transpose(1, 0, 2))
        scores.T[:] = term.select(term.units_of(blocks)).scores(by_lam.reshape(count, -1)).reshape(count, -1)
