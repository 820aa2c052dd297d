"""Matrix completion by accelerated proximal gradient steps with an inexact prox (Yao and Kwok 2015).

A step thresholds β + t·residual, a thin product plus a sparse matrix, within the span of one power iteration from
the last step's singular vectors. So no large matrix is formed, let alone decomposed.

Far from the answer, the residual's spectrum is mostly an artefact of which entries were observed. Directions from it
would swell the rank and shorten the steps, so the threshold starts above them and falls to λ (continuation).
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...problems import Certificate, LowRank, SparseCompletion, certify
from ...problems.arrays import TINY, Floats
from ...problems.simd import LANES
from ..compile_clock import COMPILE_CLOCK
from ..deadline import out_of_time
from ..stopping import target_gap
from .observed import Observed, Sums

SPARE, SPARE_SHARE = 3, 0.2  # vectors beyond the rank, so that the power iteration has a gap to work with
CAUTION = 0.8  # a step's length as a share of the longest that the last step's curvature allowed
AIM = 0.8  # of the target gap, since the residual's norm is estimated from below
MAX_STEPS = 20_000  # by then rounding is what holds it back
DEPENDENT = 1e-2  # the share of a column left by those before it, below which Cholesky QR loses digits
# While steps are this share of the longest, so many often finish the job, and momentum would only cost time.
EASY_LENGTH, EASY_STEPS = 0.7, 10
MARGIN = 1.4  # by which continuation stays above the spare vectors' singular values, which are underestimates
FALL = 0.3, 0.85  # the range of its threshold, as shares of the residual's norm
CLOSING_STEPS = 10  # about the time of a certificate
SETTLING = 2  # steps in which a new subspace finds that norm; after them the threshold never rises


class Point(NamedTuple):
    """The matrix left·rightᵀ, with its `errors` at the observed entries."""

    left: Floats
    right: Floats
    errors: Floats

    def times(self, vectors: Floats) -> Floats:
        return self.left @ (self.right.T @ vectors)

    def transposed_times(self, vectors: Floats) -> Floats:
        return self.right @ (self.left.T @ vectors)

    def beyond(self, former: Point, share: float) -> Point:
        """self + share·(self − former)."""
        if share == 0:
            return self
        left = np.hstack([(1 + share) * self.left, -share * former.left])
        errors = self.errors - former.errors
        errors *= share
        errors += self.errors
        return Point(left, np.hstack([self.right, former.right]), errors)


class Step(NamedTuple):
    threshold: float  # which stood for λ
    size: float  # the new iterate's nuclear norm
    sums: Sums
    agrees: bool  # with the momentum, which otherwise restarts (O'Donoghue and Candès 2015)


class LowRankMethod:
    """The iterate, the subspace and the step length, which are kept from one λ to the next."""

    def __init__(self, problem: SparseCompletion, start: LowRank, max_rank: int) -> None:
        self.problem, self.observed, self.max_rank = problem, Observed(problem), max_rank
        # On a matrix of low rank the loss curves by about the mean weight, and never by more than the largest.
        self.longest = math.prod(problem.coef_shape) / (self.observed.total_weight or 1.0)
        self.shortest = 1 / float(problem.weights.max())
        self.length = max(CAUTION * self.longest, self.shortest)
        self.x = Point(start.left, start.right, self.observed.errors(start))
        self.rng, self.basis = np.random.default_rng(0), start.svd()[2].T
        self._resize(self.basis.shape[1])
        self.ceiling = math.inf  # on continuation's threshold
        self.passed: Certificate | None = None  # the answer's certificate, once it is good enough
        self.step_seconds = 0.0

    @property
    def answer(self) -> LowRank:
        return LowRank(self.x.left, self.x.right)

    def is_late(self) -> bool:
        """Whether the time that is left would only do for a certificate."""
        return out_of_time(CLOSING_STEPS * self.step_seconds)

    def steps(self, lam: float, tol: float) -> Iterator[LowRank]:
        """Ends once the certificate passes."""
        former, momentum, due, self.passed = self.x, 1.0, 0, None
        for count in range(MAX_STEPS):
            following = (1 + math.sqrt(1 + 4 * momentum**2)) / 2
            ahead, former = self.x.beyond(former, (momentum - 1) / following), self.x
            began = COMPILE_CLOCK.now()
            threshold, size, sums, agrees = self._step(ahead, lam)
            self.step_seconds = COMPILE_CLOCK.now() - began
            if count >= SETTLING:
                self.ceiling = threshold
            is_easy = count < EASY_STEPS and self.length >= EASY_LENGTH * self.longest
            momentum = following if agrees and not is_easy else 1.0
            yield self.answer
            target = target_gap(tol, sums.loss + lam * size, self.problem.scale, 0.0)
            if count >= due and self._seems_within(AIM * target * self.problem.scale, lam, size, sums):
                if (certificate := certify(self.problem, lam, self.answer)).gap <= target:
                    self.passed = certificate
                    return
                due = count + 2 + count // 4  # the subspace has yet to find the residual's largest part

    def _resize(self, rank: int) -> None:
        """Drop the vectors that this rank does not need, or add random ones; twice as many if none was spare."""
        length, size = self.basis.shape
        wanted = 2 * rank if 0 < rank == size else round(rank * (1 + SPARE_SHARE)) + SPARE
        wanted = min(LANES * math.ceil(wanted / LANES), self.max_rank)  # products take whole panels
        self.basis = self.basis[:, :wanted]
        if wanted > size:
            self.basis = _qr(np.hstack([self.basis, self.rng.normal(size=(length, wanted - size))]))[0]

    def _step(self, point: Point, lam: float) -> Step:
        """Move to the next iterate."""
        observed = self.observed
        image, pull = point.times(self.basis), observed.residual_times(point.errors, self.basis)
        while True:
            t = self.length
            Q = _qr(image + t * pull)[0]
            before, push = point.transposed_times(Q), observed.residual_transposed_times(point.errors, Q)
            V, values, rotation = _svd(before + t * push)
            threshold = self._threshold(lam, float(values[-SPARE:][0]) / t, push)
            values = values[values > t * threshold] - t * threshold
            rank = len(values)
            matrix = LowRank(Q @ (rotation[:rank].T * values), V[:, :rank])
            x = Point(matrix.left, matrix.right, observed.errors(matrix))
            sums = observed.sums(x.errors, point.errors)
            # The move's parts within Q and beside it, whose squares cancel no digits.
            within = (x.right * values) @ rotation[:rank] - before
            beside = image - Q @ (Q.T @ image)
            allowed = float(np.vdot(within, within) + np.vdot(beside, beside)) / (sums.curvature + TINY)
            self.length = min(max(CAUTION * allowed, self.shortest), self.longest, t / CAUTION)
            if t <= max(allowed, self.shortest):
                break
        agrees = bool(np.vdot(within, within + before - self.x.transposed_times(Q)) > 0)
        self.x, self.basis = x, V
        self._resize(rank)
        return Step(threshold, float(values.sum()), sums, agrees)

    def _threshold(self, lam: float, spare: float, push: Floats) -> float:
        if self.ceiling <= lam:
            return lam
        low, high = np.multiply(FALL, _spectral_norm(push)).tolist()
        return max(lam, min(max(MARGIN * spare, low), high, self.ceiling))

    def _seems_within(self, allowed: float, lam: float, size: float, sums: Sums) -> bool:
        """Whether primal − dual is, if the residual's norm is taken within the subspace."""

        def gap(norm: float) -> float:
            shrink = lam / max(norm, lam)
            return lam * size - shrink * sums.alignment + (1 - shrink) ** 2 * sums.loss

        if gap(lam) > allowed:
            return False
        return gap(_spectral_norm(self.observed.residual_times(self.x.errors, self.basis))) <= allowed


def _spectral_norm(tall: Floats) -> float:
    return math.sqrt(np.linalg.eigvalsh(tall.T @ tall)[-1])


def _qr(tall: Floats) -> tuple[Floats, Floats]:
    """The columns are nearly orthogonal as a rule, and then a Cholesky factor is as exact as Householder's method."""
    gram = tall.T @ tall
    norms = np.sqrt(gram.diagonal()) + TINY
    cosines = gram / norms / norms[:, None]
    if np.linalg.eigvalsh(cosines)[0] < DEPENDENT**2:
        return np.linalg.qr(tall)
    triangle = np.linalg.cholesky(cosines, upper=True)
    return tall @ (np.linalg.inv(triangle) / norms[:, None]), triangle * norms


def _svd(tall: Floats) -> tuple[Floats, Floats, Floats]:
    Q, triangle = _qr(tall)
    left, values, right = np.linalg.svd(triangle)
    return Q @ left, values, right
