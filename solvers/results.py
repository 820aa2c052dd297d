"""What `solve` and `solve_path` return."""

from typing import NamedTuple, Self

from ..problems.arrays import Floats, Mask


class _Routed:
    """The route is an attribute, not a field, so that a result unpacks into the same values with or without it."""

    route: str | None = None  # which of its methods the solver took, if it says

    def via(self, route: str | None) -> Self:
        self.route = route
        return self


class _Fit(NamedTuple):
    coef: Floats  # for a sparse completion, a `LowRank`
    intercept: float | Floats
    gap: float  # the stationarity residual, if the problem is not convex
    converged: bool


class _Path(NamedTuple):
    lams: Floats
    coefs: Floats  # a row per λ; for a sparse completion, a `LowRank` per λ
    intercepts: Floats
    gaps: Floats
    seconds: Floats  # from the start until each λ was finished
    converged: bool


class Fit(_Fit, _Routed):
    """The answer at one λ: `coef`, `intercept`, `gap` and `converged`, and the `route` taken."""

    dual: Floats | None = None  # the solver's own dual point, if it gave one


class Path(_Path, _Routed):
    """The answers along a path. Its `route` lists those taken, in order."""

    duals: list[Floats | None] | None = None  # as in `Fit`, for each λ; None if there are none
    cause: str | None = None  # of its not converging, if the solver knows it
    columns: Mask | None = None  # if it is known: outside these, every coefficient is zero
