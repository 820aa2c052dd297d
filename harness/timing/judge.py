"""Taking an answer out of a solver's hands, and certifying it."""

from typing import Any, NamedTuple

import numpy as np

from ...problems import Problem, certify
from ...problems.arrays import Floats, Ints, as_floats
from ..records import Sample


class InvalidAnswer(Exception):
    """Not an answer to the problem at all: NaN, or a wrong shape or type."""


class Answer(NamedTuple):
    """The harness's own copy of an iterate, which the solver can no longer change."""

    coef: Floats
    intercept: Floats
    seconds: float
    epochs: float | None = None
    columns: int | None = None


def seize(coef: Any, intercept: Any, seconds: float, epochs: Any = None, columns: Any = None) -> Answer:
    try:
        return Answer(
            as_floats(coef, "coef").copy(),
            as_floats(0.0 if intercept is None else intercept, "intercept").copy(),
            seconds,
            None if epochs is None else float(epochs),
            None if columns is None else int(columns),
        )
    except (TypeError, ValueError) as error:
        raise InvalidAnswer(str(error)) from error


class Judge(NamedTuple):
    problem: Problem  # no user's solver ever sees this object
    true_support: Ints | None  # places in the flattened coefficients

    def sample(self, lam: float, answer: Answer) -> Sample:
        try:
            proof = certify(self.problem, lam, answer.coef, answer.intercept)
        except ValueError as error:
            raise InvalidAnswer(str(error)) from error
        if proof.gap == np.inf and not (
            np.isfinite(answer.coef).all() and np.isfinite(answer.intercept).all()
        ):
            raise InvalidAnswer("the answer holds NaN or infinity")
        found = (
            None if self.true_support is None else int(np.count_nonzero(answer.coef.take(self.true_support)))
        )
        numbers = map(float, (proof.gap, proof.kkt, proof.primal, proof.dual, proof.scale))
        gap, kkt, primal, dual, scale = numbers
        support = int(np.count_nonzero(answer.coef))
        return Sample(
            answer.seconds, gap, kkt, primal, dual, scale, support, found, answer.epochs, answer.columns
        )
