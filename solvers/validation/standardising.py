"""Penalising the coefficients of columns scaled to unit variance, and answering in the columns' own units."""

import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...problems import L1, ElasticNet, Problem
from ...problems.arrays import Floats
from ...problems.data.standardize import scales_from_moments
from ...problems.designs import design_of
from ..results import Path


class Scaled(NamedTuple):
    """A problem to solve in place of another, whose coefficients are this one's ÷ `scales`."""

    problem: Problem
    scales: Floats | None = None

    def in_original_units(self, path: Path) -> Path:
        if self.scales is not None:
            np.divide(path.coefs, self.scales.reshape(-1, *[1] * (path.coefs.ndim - 2)), out=path.coefs)
        return path


def scales_by_weights(problem: Problem) -> bool:
    """Whether scaling a column is the same as weighting its penalty, which needs no copy of X."""
    penalty = problem.penalty
    return isinstance(penalty, L1) or (isinstance(penalty, ElasticNet) and penalty.l1_ratio == 1)


def standardised(problem: Problem) -> Scaled:
    scales, penalty = _deviations(problem), problem.penalty
    if scales_by_weights(problem):
        assert isinstance(penalty, L1 | ElasticNet)
        weights = scales if penalty.weights is None else scales * np.asarray(penalty.weights, float)
        weighted = copy.copy(problem)
        weighted.penalty = replace(penalty, weights=weights)
        weighted.kept_X, weighted.centred = problem.kept_X, problem.centred
        return Scaled(weighted)
    X, model = problem.stored * (1 / scales), (problem.loss, penalty, problem.intercept)
    return Scaled(Problem(X, problem.y, *model, problem.sample_weight, problem.offset), scales)


def _deviations(problem: Problem) -> Floats:
    """Each column's weighted standard deviation, with no correction for degrees of freedom, as in glmnet."""
    weights = problem.fit.weights
    if problem.intercept:
        means, variances = problem.centred.means, problem.centred.curvatures
    else:
        means, variances, _ = design_of(problem.kept_X).moments(weights, np.zeros(len(weights)), True)
    return scales_from_moments(problem.kept_X, weights, means, variances)
