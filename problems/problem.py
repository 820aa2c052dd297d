"""A design, a response, a loss and a penalty."""

import copy
import math
from functools import cached_property
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints, Matrix, as_finite, as_floats, as_number, as_sample_weight, read_only
from .designs import Design, Moments, as_matrix, design_of, why_unusable
from .dual_point import lambda_max
from .jit import kernel
from .left_out import with_zero_columns
from .losses import DataFit, Loss, Squared
from .losses.offset import with_offset
from .penalties import L1, NuclearNorm, Penalty, Term
from .plain_design import is_identity
from .referee import NullModel, Referee, gap_scale, null_model, row_shares
from .sparse_completion import Sparse, SparseCompletion, as_observed

# A column whose mean is this many standard deviations from zero would lose digits to implicit centring.
FAR_OFFSET = 300.0
# With no intercept to take it up, even this much inflates the bounds on curvature by which solvers step.
FAR_OFFSET_WITHOUT_INTERCEPT = 10.0
TINY, HUGE = 1e-280, 1e280  # the range of mean squares


class Centred(NamedTuple):
    """X as solvers work with it: centred, if there is an intercept. The certificate never reads it."""

    design: Design
    means: Floats
    curvatures: Floats  # each centred column's weighted mean square
    null_correlations: Floats


class Problem:
    """Minimise mean_i loss(y_i, x_i·β + b + offset_i) + λ·penalty(β), the mean weighted by `sample_weight`.

    X is not copied if it is a float64 CSC matrix, or a contiguous array of float64, float32 or bytes, so leave it
    unchanged.
    """

    def __init__(
        self,
        X: Matrix,
        y: ArrayLike,
        loss: Loss = Squared(),  # noqa: B008 (frozen)
        penalty: Penalty = L1(),  # noqa: B008
        intercept: bool = True,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> None:
        if not isinstance(loss, Loss):
            raise ValueError(f"loss must be a loss such as Squared() or Logistic(), not {loss!r}")
        if not isinstance(penalty, Penalty):
            raise ValueError(f"penalty must be a penalty such as L1() or ElasticNet(0.5), not {penalty!r}")
        self.stored, self.loss, self.penalty = as_matrix(X, keep_narrow=True), loss, penalty
        self.n_samples: int = self.stored.shape[0]
        self.n_features: int = self.stored.shape[1]
        self.intercept = bool(intercept) and loss.has_intercept
        y = self._response = read_only(np.asarray(y))
        if y.shape[:1] != (self.n_samples,):
            raise ValueError(f"X has {self.n_samples} rows, but y has shape {y.shape}")
        self.sample_weight: Floats | None = None
        if sample_weight is not None:
            self.sample_weight = read_only(as_sample_weight(sample_weight, self.n_samples))
        fit = loss.bind(y, row_shares(self.sample_weight, self.n_samples))
        self.offset = None if offset is None else _as_offset(offset, fit)
        self._adopt(fit)
        self.y, self.classes = read_only(self.fit.y), self.fit.classes
        p = self.n_features
        self.coef_shape = (p, self.fit.tasks) if self.fit.matrix_valued else (p,)
        self.convex = self.term.convex
        self.null  # noqa: B018 (it checks the size of y)
        is_completion = self.fit.tasks > 1 and is_identity(self.stored)  # which may never need centring
        curvatures = np.ones(1) if is_completion else self.centred.curvatures  # that pass also finds NaN
        if not self.term.takes_any_units:
            self._check_units(math.sqrt(curvatures.max()))
        if self.term.left_out is not None:  # which that pass does not read
            for column in np.flatnonzero(~np.isfinite(self.stored.sum(axis=0, dtype=float)))[:1]:
                raise ValueError(why_unusable(self.stored, int(column)))

    def _check_units(self, column: float) -> None:
        """A correlation is about the size of a column times that of the residual, and a coefficient their ratio."""
        residual = float(np.abs(self.null.residual).sum())
        sizes = (column * residual, residual / column) if column and residual else ()
        if not all(TINY < size * size < HUGE for size in sizes):
            raise ValueError(
                f"columns of size {column:.0e} and residuals of size {residual:.0e} give numbers that the "
                f"{self.penalty.name} penalty cannot square in float64; rescale X or y"
            )

    def _adopt(self, fit: DataFit) -> None:
        self.fit = with_offset(fit, self.offset)
        self._absorbed = self.fit.absorb_intercept() if self.intercept else np.zeros(fit.tasks)

    @overload
    @classmethod
    def completion(cls, Y: ArrayLike) -> Problem: ...
    @overload
    @classmethod
    def completion(cls, Y: Sparse) -> SparseCompletion: ...
    @classmethod
    def completion(cls, Y: Matrix) -> Problem | SparseCompletion:
        """Low-rank completion of Y, in which NaN marks the unobserved entries. β is the completed matrix.

        If Y is a SciPy sparse matrix, its stored entries are the observed ones, and β is a `LowRank`.
        """
        from scipy.sparse import eye_array, issparse

        if issparse(Y):
            Y = as_observed(Y)
            return SparseCompletion(Y, row_shares(None, Y.shape[0]))
        Y = as_floats(Y, "Y")
        if Y.ndim != 2 or np.isnan(Y).all():
            raise ValueError("Y must be a matrix with at least one observed entry")
        observed = ~np.isnan(Y)
        identity = eye_array(len(Y), format="csc")
        return cls(identity, np.where(observed, Y, 0.0), Squared(observed), NuclearNorm(), intercept=False)

    def fresh(self) -> Problem:
        """The same problem, sharing X and y but nothing computed from X, for a solver that is to be timed."""
        return copy.copy(self)

    def reweighted(self, sample_weight: Floats) -> Problem:
        """The same problem with other weights, which are not checked. Nothing is read from X until it is needed."""
        other = copy.copy(self)
        other.sample_weight, other.kept_X, other.term = read_only(sample_weight), self.kept_X, self.term
        other._adopt(self.loss.bind(self._response, row_shares(sample_weight, self.n_samples)))
        return other

    def restricted(self, columns: Ints, term: Term) -> Problem:
        """The centred problem on some columns, with `term` as its penalty. For solvers."""
        design, means, curvatures, correlations = self.centred
        part = copy.copy(self)
        part.stored, part.n_features = self.stored[:, columns], len(columns)
        part.term, part.null = term, self.null
        part.centred = Centred(
            design.take(columns), means[columns], curvatures[columns], correlations[columns]
        )
        return part

    def __getstate__(self) -> dict[str, object]:
        cached = (name for name, value in vars(Problem).items() if isinstance(value, cached_property))
        return {name: vars(self)[name] for name in vars(self).keys() - cached}

    def __repr__(self) -> str:
        return f"Problem({self.n_samples} × {self.n_features}, {self.loss.name}, {self.penalty.name})"

    @cached_property
    def X(self) -> Matrix:
        """In float64. That is a copy if X is `stored` in a narrower type, so `auto` does not ask for it."""
        stored = self.stored
        return stored if stored.dtype == np.float64 else read_only(stored.astype(np.float64))

    @cached_property
    def term(self) -> Term:
        return self.penalty.bind(self.n_features, self.fit.tasks)

    @cached_property
    def referee(self) -> Referee:
        """What the certificate works from. It is built on first use, and shares nothing derived from X or y."""
        data = self.stored, self._response, self.sample_weight, self.offset
        return Referee(*data, self.loss, self.term, self.intercept)

    @cached_property
    def kept_X(self) -> Matrix:
        """For solvers: X, with zeros in any columns that the penalty leaves out."""
        X = self.stored if self.fit.tasks == 1 else self.X  # several tasks need BLAS, and so float64
        return with_zero_columns(X, self.term.left_out)

    @cached_property
    def null(self) -> NullModel:
        return null_model(self.fit, self.intercept)

    @cached_property
    def scale(self) -> float:
        """What a solver's own gaps are relative to."""
        return gap_scale(self.fit, self.null)

    @cached_property
    def centred(self) -> Centred:
        design, weights, residual = design_of(self.kept_X), self.fit.weights, self.null.residual
        moments = design.moments(weights, residual[0], self.intercept or self.fit.shift_invariant)
        limit = FAR_OFFSET if self.intercept else FAR_OFFSET_WITHOUT_INTERCEPT
        broken, far = _survey(moments, limit)
        if broken >= 0:
            raise ValueError(why_unusable(self.stored, broken))
        means, curvatures, correlations = moments
        rest = means  # of the columns as they are stored
        if far:
            design = design.shifted(means * (means * means > limit**2 * curvatures), weights > 0)
            rest = design.moments(weights, residual[0], True).means
        if self.intercept:
            design.means = rest
        elif self.fit.shift_invariant:  # the shifts need no undoing, and the other columns stay as they are
            means, curvatures = np.zeros(len(means)), curvatures + rest * rest * (curvatures > 0)
        if len(residual) > 1:
            return Centred(design, means, curvatures, design.rmatvec(residual) * (curvatures > 0)[:, None])
        return Centred(design, means, curvatures, correlations[:, None])

    def lambda_max(self) -> float:
        """The least λ at which every penalised coefficient is zero."""
        return self._lambda_max

    @cached_property
    def _lambda_max(self) -> float:
        if self.term.has_free_directions():
            return lambda_max(self.referee)
        return self.term.lambda_max(self.centred.null_correlations)

    def objective(self, lam: float, coef: ArrayLike, intercept: ArrayLike | None = 0.0) -> float:
        (coef, intercept), referee = self.checked(coef, intercept), self.referee
        loss = referee.fit.evaluate(referee.eta(coef, intercept))[0] + referee.fit.infimum
        return loss + referee.term.value(coef, as_number(lam, "lam"))

    def checked(self, coef: ArrayLike, intercept: ArrayLike | None) -> tuple[Floats, Floats]:
        """A copy of a user's answer as a (p, tasks) matrix, and its intercepts."""
        coef, tasks = as_floats(coef, "coef"), self.fit.tasks
        intercept = as_floats(0.0 if intercept is None else intercept, "intercept")
        if coef.shape != self.coef_shape:
            raise ValueError(f"coef must have shape {self.coef_shape}, not {coef.shape}")
        if intercept.shape not in ((), (tasks,)):
            raise ValueError(f"intercept must be a number or have shape ({tasks},), not {intercept.shape}")
        if not self.intercept and self.loss.has_intercept and intercept.any():
            raise ValueError("the problem has no intercept, but a non-zero one was given")
        return np.array(coef.reshape(-1, tasks), order="C"), intercept

    def to_centred(self, coef: ArrayLike, intercept: ArrayLike | None) -> tuple[Floats, Floats]:
        """A user's answer as a (p, tasks) matrix and the intercepts of the centred problem."""
        coef, intercept = self.checked(coef, intercept)
        return coef, intercept - self._absorbed + self.centred.means @ coef

    def from_centred(self, coef: Floats, intercept: Floats) -> tuple[Floats, float | Floats]:
        """The inverse of `to_centred`."""
        return coef.reshape(self.coef_shape), self.intercepts(coef[None], intercept[None])[0]

    def intercepts(self, coefs: Floats, centred: Floats, columns: Ints | None = None) -> Floats:
        """The user's intercepts for a stack of answers, which may share `centred` and be given on `columns` only."""
        means = self.centred.means if columns is None else self.centred.means[columns]
        out: Floats = centred + self._absorbed - means @ coefs
        return out if self.fit.matrix_valued else out.ravel()


def _as_offset(offset: ArrayLike, fit: DataFit) -> Floats:
    """Shaped like X @ coef."""
    values, n = as_finite(offset, "offset"), len(fit.weights)
    shape = (n, fit.tasks) if fit.matrix_valued else (n,)
    if values.shape not in (shape, (n, fit.tasks)):
        each = "a column for each class or task" if fit.matrix_valued else "one value per row of X"
        raise ValueError(f"offset must have {each}, shape {shape}, not {values.shape}")
    return read_only(values.reshape(shape))


@kernel
def _survey(moments: Moments, far_offset: float) -> tuple[int, bool]:
    """The first column that is not finite or out of range, or −1, and whether any has a far offset."""
    far = False
    for j in range(len(moments.means)):
        mean, curvature = moments.means[j], moments.curvatures[j]
        if not curvature < HUGE or (curvature < TINY and moments.correlations[j] != 0 and mean * mean < TINY):
            return j, far
        if curvature <= 0:
            moments.curvatures[j] = moments.correlations[j] = 0.0
        far |= mean * mean > far_offset**2 * (curvature if curvature > 0 else 1.0)
    return -1, far
