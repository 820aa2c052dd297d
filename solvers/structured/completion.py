"""The low-rank method on each form of a completion: a dense problem, and a sparse one whose answers are factors."""

import math
import time
from collections.abc import Generator

import numpy as np

from ...problems import LowRank, Problem, SparseCompletion, Squared, certify
from ...problems.arrays import Floats
from ...problems.penalties.nuclear import NuclearTerm, singular_triplets_above
from ...problems.plain_design import is_identity
from ..deadline import out_of_time
from ..interface import Stretch, Unsupported
from ..results import Path
from ..stopping import target_gap
from ..textbook.screening import Steps
from .low_rank import LowRankMethod
from .splitting import Splitting

ROUTE = "low rank"
LEAST_SIDE = 100  # below it, a whole decomposition costs about as much as a step here
HIGH_RANK = 0.2  # of the shorter side, from which splitting's fewer steps are worth their decompositions
OVERSHOOT = 0.1  # of `tol`: a driver certifies only some iterates, and should pass one before they end
# Of a sparse completion's factors: their entries, and the multiplications in a product of two.
MAX_FACTOR_ENTRIES, MAX_FACTOR_WORK = 5 * 10**7, 10**10


def suits(problem: Problem) -> bool:
    if not (isinstance(problem.term, NuclearTerm) and isinstance(problem.loss, Squared)):
        return False
    is_large = min(problem.n_features, problem.fit.tasks) >= LEAST_SIDE
    return is_large and not (problem.intercept or problem.fit.least_squares) and is_identity(problem.stored)


class DenseCompletion:
    """The low-rank method, and splitting from the λ at which the rank is high."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.observed = problem, _observed_part(problem)
        self.high_rank = HIGH_RANK * min(problem.coef_shape)
        self.method: LowRankMethod | None = None

    def _method_from(self, start: LowRank) -> LowRankMethod:
        self.method = LowRankMethod(self.observed, start, min(start.shape))
        return self.method

    def __call__(self, problem: Problem, lam: float, coef: Floats, intercept: Floats, tol: float) -> Steps:
        """Ends once the gap should be small enough for `tol`."""
        method = self.method or self._method_from(_factors(coef))
        if method.answer.rank <= self.high_rank:
            for answer in method.steps(lam, OVERSHOOT * tol):
                coef = answer.toarray()
                yield coef, intercept, 1.0
                if answer.rank > self.high_rank:
                    break
            else:
                return
        yield from Splitting(problem)(problem, lam, coef, intercept, tol)

    def stretches(self, lams: Floats, tol: float) -> Generator[Stretch, None, tuple[Floats, Floats]]:
        """The answers that the factors' own certificate passes. Returns the other λs, and a start for them."""
        method = self._method_from(LowRank.zeros(self.problem.coef_shape))
        for done, lam in enumerate(lams.tolist()):
            for answer in method.steps(lam, tol) if lam > 0 else ():
                if answer.rank > self.high_rank or out_of_time():
                    break
            if lam == 0 or not (passed := method.passed):
                return lams[done:], method.answer.toarray()
            coefs, intercepts = method.answer.toarray()[None], np.zeros((1, method.answer.shape[1]))
            gaps, objectives = np.array([passed.gap]), np.array([passed.primal])
            yield Stretch(coefs, intercepts, gaps, route=ROUTE, objectives=objectives)
        return lams[:0], coefs[0]


def _observed_part(problem: Problem) -> SparseCompletion:
    from scipy.sparse import csr_array

    assert isinstance(problem.loss, Squared)
    weights, width = problem.fit.weights, problem.fit.tasks
    mask = np.asarray(problem.loss.observed, bool)
    places = np.flatnonzero(mask if weights.all() else mask & (weights > 0)[:, None])
    values = problem.y.take(places)
    if problem.offset is not None:
        values -= problem.offset.take(places)
    firsts = width * np.arange(len(weights) + 1)
    starts = places.searchsorted(firsts)
    places -= firsts[:-1].repeat(np.diff(starts))
    Y = csr_array((values, places.astype(np.int32), starts.astype(np.int32)), shape=mask.shape)
    return SparseCompletion(Y, weights)


def _factors(coef: Floats) -> LowRank:
    if not coef.any():
        return LowRank.zeros(coef.shape)
    left, values, right = singular_triplets_above(coef, 1e-3 * float(np.linalg.norm(coef)))
    return LowRank(left * values, right.T)


def max_rank(shape: tuple[int, int]) -> int:
    sides = sum(shape)
    return min(*shape, MAX_FACTOR_ENTRIES // sides, math.isqrt(MAX_FACTOR_WORK // sides))


def sparse_path(problem: SparseCompletion, lams: Floats, tol: float, start: object, warm: bool) -> Path:
    """Answers for decreasing `lams`. Once the time or the rank runs out, the last answer stands for the rest."""
    if not lams[-1] > 0:
        raise Unsupported(
            "a sparse completion needs λ > 0: at zero, any matrix that agrees with Y is optimal"
        )
    count, limit, began = len(lams), max_rank(problem.coef_shape), time.perf_counter()
    first, zero = _as_start(problem, start, limit), LowRank.zeros(problem.coef_shape)
    coefs, gaps, seconds = np.empty(count, object), np.full(count, math.inf), np.empty(count)
    method, converged, cause = LowRankMethod(problem, first, limit), np.zeros(count, bool), None
    for i, lam in enumerate(lams.tolist()):
        if i and not warm:
            method = LowRankMethod(problem, first, limit)
        for answer in method.steps(lam, tol):
            if answer.rank == limit < min(answer.shape):
                cause = f"at λ = {lam:.3g} the rank reached {limit}, the limit for this shape, so choose a larger λ"
            if cause or method.is_late():
                break
        certificate = method.passed or certify(problem, lam, answer)
        if not (method.passed or certificate.primal <= problem.scale):  # the steps need not descend
            answer, certificate = zero, certify(problem, lam, zero)
        coefs[i:].fill(answer)
        gaps[i], seconds[i:] = certificate.gap, time.perf_counter() - began
        converged[i] = certificate.gap <= target_gap(tol, certificate.primal, problem.scale, 0.0)
        if cause or method.is_late():
            break
    path = Path(lams, coefs, np.zeros((count, zero.shape[1])), gaps, seconds, bool(converged.all()))
    path.cause = cause
    return path.via(ROUTE)


def _as_start(problem: SparseCompletion, start: object, limit: int) -> LowRank:
    if start is None:
        return LowRank.zeros(problem.coef_shape)
    if not (isinstance(start, tuple | list) and len(start) == 2):
        raise ValueError("start must be a (coef, intercept) pair")
    if not (coef := problem.checked(*start)).is_finite():
        raise ValueError("start has NaN or infinity")
    if coef.rank > limit:
        raise ValueError(f"start has rank {coef.rank}, but the limit for this shape is {limit}")
    return coef
