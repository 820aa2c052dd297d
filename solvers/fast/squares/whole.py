"""The lasso or elastic net on all the columns of a dense X, as a kernel type that serves as a `Lookout`."""

from typing import Any, NamedTuple

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats, Ints
from ....problems.designs import DenseDesign
from ....problems.designs.blocks import DenseBlock
from ....problems.designs.products import UNSHIFTED, UNWEIGHTED, add_products
from ....problems.designs.sketch import Sketch, no_sketch
from ....problems.jit import by_order, kernel, kernel_type
from ....problems.penalties.elastic_net import NetTerm, NetUnits
from ....problems.penalties.separable import fill_scores
from ..plan import MAX_PATH_GRAM_COLUMNS
from .least_squares import row_weights

COUNTING = np.arange(MAX_PATH_GRAM_COLUMNS)


@kernel_type
class Whole(NamedTuple):
    X: Floats
    means: Floats
    curvatures: Floats
    origin: Floats
    weights: Floats  # just one, if they are equal
    intercept: Floats  # at β = 0, as are the next two
    residual: Floats
    value: float
    scale: float
    provable: bool
    units: NetUnits
    take_cost: float
    sketch: Any  # empty if there is none
    correlations: Floats  # scratch

    def scan(self, residual: Floats, out: Floats) -> None:
        total = 0.0
        if len(self.sketch.errors):
            self.sketch.estimate(residual[0], self.correlations, 0, 1)
        else:
            _correlate(self.X, residual[0], self.correlations)
            total = residual[0].sum()
        for j in range(len(out)):
            self.correlations[j] -= self.means[j] * total
        fill_scores(self.units, self.correlations, out[:0], out)

    def exact_scores(self, blocks: Ints, residuals: Floats, scores: Floats) -> None:
        count, (n, p) = len(residuals), self.X.shape
        flat = residuals.reshape(count, n)
        if count == 1 and self.take_cost * len(blocks) > p:
            _correlate(self.X, flat[0], self.correlations)
            for q, j in enumerate(blocks):
                scores[q, 0] = self.correlations[j]
        else:
            scores[:], lefts = 0.0, COUNTING[:count]
            add_products(
                flat, lefts, UNSHIFTED, UNWEIGHTED, self.X.T, blocks, False, scores, 0, n, 0, len(blocks)
            )
        for i in range(count):
            total = flat[i].sum()
            for q, j in enumerate(blocks):
                self.correlations[j] = scores[q, i] - self.means[j] * total
                scores[q, i] = self.units.entry(j, self.correlations, 0.0)


@kernel
def _correlate_by_column(X: Floats, residual: Floats, out: Floats) -> None:
    DenseBlock(X.T).correlate(residual, out)


@kernel
def _correlate_by_row(X: Floats, residual: Floats, out: Floats) -> None:
    out[:] = 0.0
    DenseBlock(X).combine(residual, out)


_correlate = by_order(_correlate_by_column, _correlate_by_row)


def whole_of(problem: Problem, sketch: Sketch | None) -> Whole:
    (design, _, curvatures, origin), term, null = problem.centred, problem.term, problem.null
    assert isinstance(design, DenseDesign) and isinstance(term, NetTerm)
    return Whole(
        design.X,
        np.zeros(len(origin)) if design.means is None else design.means,
        curvatures,
        origin,
        row_weights(problem),
        null.intercept,
        null.residual,
        null.value,
        problem.scale,
        term.rescaling_suffices(),
        term.units,
        design.take_cost,
        sketch or no_sketch(design.X),
        np.empty(len(origin)),
    )
