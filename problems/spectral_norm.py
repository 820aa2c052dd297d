"""An upper bound on the largest singular value of a sparse matrix R, from products with G = RᵀR alone.

Lanczos's k-th vector is q(G)·v, for a known polynomial q, and has length one. So |q(μ)| ≤ 1/|γ| for the largest
eigenvalue μ, where γ is the part of the start v along its eigenvector. A random v is very unlikely to have a tiny γ,
and q rises beyond its last root, which bounds μ (van Dorsselaer, Hochstenbach and van der Vorst 2000).
"""

import math
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from .arrays import TINY, Floats, Matrix

FAILURE = 5e-10  # the chance that one run of Lanczos's method gives a wrong bound; there are at most two
MAX_STEPS = 2000  # by then the bound is within a ten-thousandth, whatever the spectrum
PRECISION = 1e-12  # of an eigenvalue, at which there is no more to gain
NEWTON_STEPS = 30
POWER_STEPS, TYPICAL_REST = 3, 0.8  # the second is a guess at ‖B‖ ÷ ‖A‖, on which only the speed depends

type Product = Callable[[Floats], Floats]
type Test = Callable[[float, float], bool]  # of a lower and an upper bound


class Bracket(NamedTuple):
    low: float
    high: float


def spectral_norm_bound(R: Matrix, top: Floats | None = None, suffices: Test = lambda *_: False) -> float:
    """Tightens a lower and an upper bound until the pair `suffices`, and returns the upper one.

    `top` has orthonormal columns. The bound holds whatever they are, but comes far sooner if they span the leading
    right singular vectors, which at a solution are too close together for Lanczos's method to tell apart.
    """
    if not (size := float(max(R.data.max(initial=0), -R.data.min(initial=0)))):
        return 0.0
    # The seed is drawn from all of R: the bound can be reproduced, and yet no start is known before R is.
    rng, Rt = np.random.default_rng(R.data.sum().view(np.uint64)), R.T

    def gram(vectors: Floats) -> Floats:
        return np.asarray(Rt @ (R @ vectors / size)) / size

    def passes(low: float, high: float) -> bool:
        return suffices(size * math.sqrt(low), size * math.sqrt(high))

    best, order = math.inf, R.shape[1]
    deflated = () if top is None or not top.size else _deflated(gram, top, rng.standard_normal(order), passes)
    for low, high in chain(deflated, _lanczos(gram, rng.standard_normal(order))):
        if passes(low, best := min(best, high)):
            break
    return size * math.sqrt(best)


class Split:
    """In a basis that begins with `top`, G = [[A, Eᵀ], [E, B]], whose largest eigenvalue can only rise if B does."""

    def __init__(self, gram: Product, top: Floats) -> None:
        self.top, self.image = top, gram(top)
        self.A, self.E = top.T @ self.image, np.linalg.qr(self.beside(self.image), mode="r")
        self.floor = self.largest(0.0)

    def beside(self, vectors: Floats) -> Floats:
        return vectors - self.top @ (self.top.T @ vectors)

    def largest(self, level: float) -> float:
        """With B = level·I."""
        whole = np.block([[self.A, self.E.T], [self.E, level * np.eye(len(self.E))]])
        return max(float(np.linalg.eigvalsh(whole)[-1]), 0.0)


def _deflated(gram: Product, top: Floats, start: Floats, passes: Test) -> Iterator[Bracket]:
    split = Split(gram, top)
    for _ in range(POWER_STEPS):  # they shrink E, which after a rough answer would leave too much doubt
        if passes(split.floor, split.largest(TYPICAL_REST * split.floor)):
            break
        split = Split(gram, np.linalg.qr(split.image)[0])
    for rest in _lanczos(lambda vector: split.beside(gram(split.beside(vector))), start):
        low, least, high = max(split.floor, rest.low), split.largest(rest.low), split.largest(rest.high)
        yield Bracket(low, high)
        if (
            least - low >= high - least
        ):  # E accounts for most of the doubt, so a better bound on B cannot help
            return


def _lanczos(gram: Product, start: Floats) -> Iterator[Bracket]:
    """The bound needs only the recurrence, and so survives the vectors' loss of orthogonality."""
    from scipy.linalg import eigvalsh_tridiagonal

    least_part = FAILURE / math.sqrt(len(start))  # the density of γ is below √order / 2
    vector, former = start / np.linalg.norm(start), np.zeros(len(start))
    diagonal, couplings, due = [], [0.0], 4
    for step in range(1, MAX_STEPS + 1):
        following = gram(vector) - couplings[-1] * former
        diagonal.append(float(vector @ following))
        following -= diagonal[-1] * vector
        couplings.append(float(np.linalg.norm(following)))
        if step in (due, MAX_STEPS) or not couplings[-1]:
            roots = eigvalsh_tridiagonal(diagonal, couplings[1:-1])
            level = float(np.log(np.add(couplings[1:], TINY)).sum()) - math.log(least_part)
            low = max(float(roots[-1]), 0.0)
            high = low + _distance_to(level, roots)
            yield Bracket(low, high)
            if high <= low * (1 + PRECISION) or not couplings[-1]:
                return
            due += 1 + step // 16
        vector, former = following / couplings[-1], vector


def _distance_to(level: float, roots: Floats) -> float:
    """How far beyond the last root Σ log(t − roots) reaches `level`.

    The sum is convex in the distance's logarithm, so Newton's method stays on the safe side.
    """
    gaps, logarithm = roots[-1] - roots, level / len(roots)
    for _ in range(NEWTON_STEPS):
        distance = math.exp(logarithm) + TINY
        excess = float(np.log(gaps + distance).sum()) - level
        if excess < 1e-3 or distance <= 2 * TINY:
            break
        logarithm -= excess / float((distance / (gaps + distance)).sum())
    return distance
