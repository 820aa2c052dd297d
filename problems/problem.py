"""A design, a response, a loss and a penalty."""

import copy
import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .arrays import Floats, Ints, as_floats, as_number, as_weights, read_only
from .designs import Design, Moments, as_matrix, design_of, why_unusable
from .dual_point import dual_point
from .jit import kernel
from .losses import Loss, Squared
from .penalties import L1, NuclearNorm, Penalty, Term

# A column whose mean is this many standard deviations from zero would lose digits to implicit centring.
FAR_OFFSET = 300.0
TINY, HUGE = 1e-280, 1e280  # the range of mean squares
ALL_COLUMNS = np.empty(0, np.int64)


class NullModel(NamedTuple):
    """β = 0, with the best intercept."""

    intercept: Floats
    value: float
    residual: Floats


class Centred(NamedTuple):
    """X as solvers and the certificate work with it: centred, if there is an intercept."""

    design: Design
    means: Floats
    curvatures: Floats  # each centred column's weighted mean square
    null_correlations: Floats


class Problem:
    """Minimise mean_i loss(y_i, x_i·β + b) + λ·penalty(β), the mean weighted by `sample_weight`.

    X is not copied if it is a contiguous float64 array or a float64 CSC matrix, so leave it unchanged.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        loss: Loss = Squared(),  # noqa: B008 (frozen)
        penalty: Penalty = L1(),  # noqa: B008
        intercept: bool = True,
        sample_weight: Any = None,
    ) -> None:
        if not isinstance(loss, Loss):
            raise ValueError(f"loss must be a loss such as Squared() or Logistic(), not {loss!r}")
        if not isinstance(penalty, Penalty):
            raise ValueError(f"penalty must be a penalty such as L1() or ElasticNet(0.5), not {penalty!r}")
        self.X, self.loss, self.penalty = as_matrix(X), loss, penalty
        self.n_samples: int = self.X.shape[0]
        self.n_features: int = self.X.shape[1]
        self.intercept = bool(intercept) and loss.has_intercept
        y = np.asarray(y)
        if y.shape[:1] != (self.n_samples,):
            raise ValueError(f"X has {self.n_samples} rows, but y has shape {y.shape}")
        self.sample_weight: Floats | None = None
        if sample_weight is None:
            weights = np.empty(self.n_samples)
            weights.fill(1 / self.n_samples)
        else:
            self.sample_weight = read_only(as_weights(sample_weight, "sample_weight", self.n_samples, "row"))
            if not self.sample_weight.any():
                raise ValueError("every sample_weight is zero")
            weights = self.sample_weight / self.sample_weight.sum()
        self.fit = loss.bind(y, weights)
        self._offset = self.fit.absorb_offset() if self.intercept else np.zeros(self.fit.tasks)
        self.y, self.classes = read_only(self.fit.y), self.fit.classes
        p = self.n_features
        self.coef_shape = (p, self.fit.tasks) if self.fit.matrix_valued else (p,)
        self.convex = self.term.convex
        self.centred  # noqa: B018 (its pass over X is also the search for NaN)

    @classmethod
    def completion(cls, Y: Any) -> "Problem":
        """Low-rank completion of Y, in which NaN marks the unobserved entries. β is the completed matrix."""
        from scipy.sparse import eye_array

        Y = as_floats(Y, "Y")
        if Y.ndim != 2 or np.isnan(Y).all():
            raise ValueError("Y must be a matrix with at least one observed entry")
        observed = ~np.isnan(Y)
        identity = eye_array(len(Y), format="csc")
        return cls(identity, np.where(observed, Y, 0.0), Squared(observed), NuclearNorm(), intercept=False)

    def fresh(self) -> "Problem":
        """The same problem, sharing X and y but nothing computed from X, for a solver that is to be timed."""
        return copy.copy(self)

    def restricted(self, columns: Ints, term: Term) -> "Problem":
        """The centred problem on some columns, with `term` as its penalty. For solvers; it has no `X`."""
        design, means, curvatures, correlations = self.centred
        part = copy.copy(self)
        part.X, part.n_features, part.term, part.null = None, len(columns), term, self.null
        part.centred = Centred(
            design.take(columns), means[columns], curvatures[columns], correlations[columns]
        )
        return part

    def __getstate__(self) -> dict[str, Any]:
        cached = (name for name, value in vars(Problem).items() if isinstance(value, cached_property))
        return {name: vars(self)[name] for name in vars(self).keys() - cached}

    def __repr__(self) -> str:
        return f"Problem({self.n_samples} × {self.n_features}, {self.loss.name}, {self.penalty.name})"

    @cached_property
    def term(self) -> Term:
        return self.penalty.bind(self.n_features, self.fit.tasks)

    @cached_property
    def null(self) -> NullModel:
        fit = self.fit
        intercept = fit.null_intercept() if self.intercept else np.zeros(fit.tasks)
        value, residual = fit.evaluate(intercept.repeat(self.n_samples).reshape(fit.tasks, -1))
        if not math.isfinite(value):
            raise ValueError("y is too large: the loss overflows float64; rescale it")
        if value < TINY and 0 < np.abs(residual).max() < math.sqrt(TINY):
            raise ValueError("y is too small to square in float64; rescale it")
        return NullModel(intercept, value, residual)

    @cached_property
    def scale(self) -> float:
        """What a gap is relative to. If the null model is already perfect, the gap is absolute."""
        return self.null.value if self.null.value > 1e-14 * abs(self.fit.infimum) else 1.0

    @cached_property
    def centred(self) -> Centred:
        design, residual = design_of(self.X), self.null.residual
        moments = design.moments(self.fit.weights, residual[0], self.intercept)
        broken, far = _survey(moments)
        if broken >= 0:
            raise ValueError(why_unusable(self.X, broken))
        means, curvatures, correlations = moments
        if far:
            shifts = means * (means * means > FAR_OFFSET**2 * curvatures)
            design = design.shifted(shifts)
            design.means = design.moments(self.fit.weights, residual[0], True).means
        elif self.intercept:
            design.means = means
        if len(residual) > 1:
            return Centred(design, means, curvatures, design.rmatvec(residual) * (curvatures > 0)[:, None])
        return Centred(design, means, curvatures, correlations[:, None])

    def lambda_max(self) -> float:
        """The least λ at which every penalised coefficient is zero."""
        return self._lambda_max

    @cached_property
    def _lambda_max(self) -> float:
        term, correlations = self.term, self.centred.null_correlations
        if term.has_free_directions():
            zero = np.zeros(correlations.shape)
            eta = self.eta(zero, self.null.intercept)
            correlations = dual_point(self, 1.0, zero, eta, self.null.residual, correlations).correlations
        return term.lambda_max(correlations)

    def objective(self, lam: float, coef: Any, intercept: Any = 0.0) -> float:
        coef, intercept = self.to_centred(coef, intercept)
        loss = self.fit.evaluate(self.eta(coef, intercept))[0] + self.fit.infimum
        return loss + self.term.value(coef, as_number(lam, "lam"))

    def eta(self, coef: Floats, intercept: Floats) -> Floats:
        """The linear predictor, from coefficients in the form that `to_centred` gives."""
        design, support = self.centred.design, np.flatnonzero(coef.any(axis=1))
        if len(support) * design.take_cost < len(coef):
            design, coef = design.take(support), coef[support]
        return design.matvec(coef) + intercept[:, None]

    def to_centred(self, coef: Any, intercept: Any) -> tuple[Floats, Floats]:
        """A user's answer as a (p, tasks) matrix and the intercepts of the centred problem."""
        coef, tasks = as_floats(coef, "coef"), self.fit.tasks
        intercept = as_floats(0.0 if intercept is None else intercept, "intercept")
        if coef.shape != self.coef_shape:
            raise ValueError(f"coef must have shape {self.coef_shape}, not {coef.shape}")
        if intercept.shape not in ((), (tasks,)):
            raise ValueError(f"intercept must be a number or have shape ({tasks},), not {intercept.shape}")
        if not self.intercept and self.loss.has_intercept and intercept.any():
            raise ValueError("the problem has no intercept, but a non-zero one was given")
        coef = np.array(coef.reshape(-1, tasks), order="C")
        return coef, intercept - self._offset + self.centred.means @ coef

    def from_centred(self, coef: Floats, intercept: Floats) -> tuple[Floats, Any]:
        """The inverse of `to_centred`."""
        return coef.reshape(self.coef_shape), self.intercepts(coef[None], intercept[None])[0]

    def intercepts(self, coefs: Floats, centred: Floats, columns: Ints = ALL_COLUMNS) -> Floats:
        """The user's intercepts for a stack of answers, which may share `centred` and be given on `columns` only."""
        out = np.empty((len(coefs), self.fit.tasks))
        _uncentre(coefs, centred, self._offset, self.centred.means, columns, out)
        return out if self.fit.matrix_valued else out.ravel()


@kernel
def _uncentre(
    coefs: Floats, centred: Floats, offset: Floats, means: Floats, columns: Ints, out: Floats
) -> None:
    for row in range(len(out)):
        for k in range(len(offset)):
            shift = 0.0
            for q in range(coefs.shape[1]):
                shift += means[np.uint64(columns[q] if len(columns) else q)] * coefs[row, q, k]
            out[row, k] = centred[min(row, len(centred) - 1), k] + offset[k] - shift


@kernel
def _survey(moments: Moments) -> tuple[int, bool]:
    """The first column that is not finite or out of range, or −1, and whether any has a far offset."""
    far = False
    for j in range(len(moments.means)):
        mean, curvature = moments.means[j], moments.curvatures[j]
        if not curvature < HUGE or (curvature < TINY and moments.correlations[j] != 0 and mean * mean < TINY):
            return j, far
        if curvature <= 0:
            moments.curvatures[j] = moments.correlations[j] = 0.0
        far |= mean * mean > FAR_OFFSET**2 * (curvature if curvature > 0 else 1.0)
    return -1, far
