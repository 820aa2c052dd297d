"""Coordinate descent to find the support, and conjugate gradients to converge on it.

Sweeps crawl along any direction that many columns share, such as the mean of word counts. On a fixed support
the objective is smooth, and conjugate gradients dispose of such directions in a step each.
"""

from typing import Any

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.jit import kernel
from ...problems.penalties.separable import Face
from .anderson import Cycling, descend, take_if_better
from .coordinate import Descent, sweep

MOST_STEPS = 60
OPENING_SWEEPS = 19  # three extrapolations, which finish a well-conditioned problem sooner
LONG_SWEEP = 400_000  # entries; below this, Python's share of a step outweighs the gain


def descend_by_faces(
    descent: Descent, term: Any, lam: float, accuracy: float, sweeps: int, cycling: Cycling, sweep_cost: float
) -> tuple[int, bool]:
    """As `descend`; a conjugate-gradient step counts as a sweep, whose cost it has."""
    if not (cycling.conjugate and term.convex and sweep_cost > LONG_SWEEP):
        return descend(descent, lam, accuracy, sweeps, cycling)
    made, settled = descend(descent, lam, accuracy, OPENING_SWEEPS, cycling)
    if settled:
        return made, True
    generator, count = np.random.default_rng(0), descent.units.length()
    scratch = descent.model._replace(state=np.empty(descent.model.state.shape))
    while made < sweeps:
        # Shuffling keeps a shared direction from misleading the support.
        for _ in range(2):
            made += 1
            if (worst := sweep(descent, lam, generator.permutation(count))) <= accuracy:
                return made, True
        if (face := term.face(descent.coef, lam)) is None:
            return descend(descent, lam, accuracy, sweeps, cycling)
        step, steps = _newton_step(descent, scratch, face, max(0.3 * accuracy, 0.02 * worst))
        made += steps + 2
        for _ in range(4):
            descent.trial[face.members] += step
            term.without_crossings(descent.trial, descent.coef)
            if take_if_better(descent, lam, scratch.state):
                break
            step, made = step / 3, made + 1
        else:
            made += descend(descent, lam, accuracy, 14, Cycling())[0]
    return made, False


def _newton_step(descent: Descent, scratch: Any, face: Face, goal: float) -> tuple[Floats, int]:
    """Solve for the minimum on the face, with the diagonal as preconditioner, until no gradient exceeds `goal`."""
    members = face.members
    residual, image, step = np.empty(len(members)), np.empty(len(members)), np.zeros(len(members))
    _gather(descent.model, members, residual)
    residual -= face.gradient
    inverse = 1 / (descent.diagonal[members] + face.diagonal + 1e-300)
    direction, steps, start = residual * inverse, 0, descent.coef[members]
    energy = residual.dot(direction)
    while steps < MOST_STEPS and energy > 0 and np.abs(residual).max() > goal:
        steps += 1
        _apply_hessian(scratch, members, direction, image)
        image += face.bend(direction)
        if not (curvature := direction.dot(image)) > 0:
            break
        step += energy / curvature * direction
        residual -= energy / curvature * image
        preconditioned = residual * inverse
        energy, former = residual.dot(preconditioned), energy
        direction = preconditioned + energy / former * direction
        if steps % 4 == 0 and face.crossings(start, step) > 2 + 0.02 * len(members):
            break  # the face is the wrong one
    return step, steps


@kernel
def _gather(model: Any, members: Ints, out: Floats) -> None:
    for i in range(len(members)):
        out[i] = model.correlation(members[i])


@kernel
def _apply_hessian(scratch: Any, members: Ints, vector: Floats, out: Floats) -> None:
    scratch.state[:] = 0.0
    for i in range(len(members)):
        scratch.move(members[i], -vector[i])
    _gather(scratch, members, out)
