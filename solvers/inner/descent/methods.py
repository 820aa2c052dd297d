"""Chooses how to minimise a penalised quadratic."""

from typing import NamedTuple

from ....problems.jit import kernel
from ....problems.penalties import Separable
from .anderson import Anderson, anderson_for
from .conjugate import Conjugate, conjugate_for
from .coordinate import Descent

Method = Anderson | Conjugate


class Cycling(NamedTuple):
    active_set: bool = True
    extrapolate: bool = True
    conjugate: bool = False  # conjugate gradients instead, where the penalty allows them


def method_for(descent: Descent, term: Separable, cycling: Cycling) -> Method:
    if cycling.conjugate and term.radial:
        return conjugate_for(descent)
    return anderson_for(descent, cycling.active_set, cycling.extrapolate)


@kernel
def minimise(
    method: Method, descent: Descent, lam: float, accuracy: float, sweeps: int, fresh: bool
) -> tuple[int, float]:
    """Go on until no unit breaches KKT by more than `accuracy`, or for that many sweeps or steps of like cost.

    Returns how many were made and the worst breach, and leaves the current correlations in `descent.seen`. Unless
    `fresh`, this continues the last call, with nothing moved since. Kernels call `method.minimise` itself.
    """
    return method.minimise(descent, lam, accuracy, sweeps, fresh)
