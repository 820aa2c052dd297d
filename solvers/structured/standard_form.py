"""Ridge regression in standard form.

Scaling the rows and columns by their weights, and projecting out the intercept and the unpenalised columns, leaves

    min ½‖b − Ax‖² + ½λ‖x‖²,    so that    x = (AᵀA + λI)⁻¹Aᵀb = Aᵀ(AAᵀ + λI)⁻¹b.
"""

import math
from functools import cached_property

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Matrix
from ...problems.penalties.elastic_net import NetTerm
from ...problems.plain_design import dense
from ...problems.refit import orthonormal_basis
from ..conditioning import centred_columns
from ..deadline import out_of_time
from ..interface import Stretch
from ..stopping import target_gap

FAR_OFFSET = 10.0  # standard deviations, past which a column is centred before it is squared


class StandardForm:
    """A = (I − QQᵀ)·diag(rows)·X·diag(columns), which is never formed, and b."""

    def __init__(self, problem: Problem) -> None:
        assert isinstance(problem.term, NetTerm)
        weights, (_, means, curvatures, _) = problem.fit.weights, problem.centred
        penalties = problem.term.units.weights[:: problem.fit.tasks]
        self.problem, self.is_wide = problem, problem.n_features > problem.n_samples
        shifts = means * (means**2 > FAR_OFFSET**2 * curvatures)
        self.X, self.means = _shifted(problem.X, shifts), means - shifts
        self._Xt = self.X.T  # which takes SciPy as long as a small product
        self.rows = np.sqrt(weights)[:, None]
        self.columns = np.divide(
            curvatures > 0, np.sqrt(penalties), np.zeros(len(means)), where=penalties > 0
        )[:, None]
        self.free, self.Q = np.flatnonzero(penalties == 0), self.rows[:, : int(problem.intercept)]
        if len(self.free):
            block = centred_columns(problem, self.free)
            basis, transform = orthonormal_basis(block, means[self.free], weights, problem.intercept)
            # Nearly collinear columns leave that basis orthonormal to a few digits only.
            self.Q, triangle = np.linalg.qr(np.hstack([self.Q, self.rows * basis]))
            self._free_coefs = transform @ np.linalg.inv(triangle)[int(problem.intercept) :] @ self.Q.T
        self._y = self.rows * (problem.fit.targets.T - problem.null.intercept)
        self.b = self.project(self._y)

    def project(self, vectors: Floats) -> Floats:
        projected: Floats = vectors - self.Q.dot(self.Q.T.dot(vectors))
        return projected

    def _predict(self, x: Floats) -> Floats:
        product: Floats = self.rows * (self.X @ (self.columns * x))
        return product

    def matvec(self, x: Floats) -> Floats:
        return self.project(self._predict(x))

    def rmatvec(self, vectors: Floats) -> Floats:
        product: Floats = self._Xt @ (self.rows * self.project(vectors))
        product *= self.columns
        return product

    @cached_property
    def right(self) -> Floats:
        """The right side of (G + λI)z = right, where G is the Gram matrix. If A is wide x = Aᵀz, and else x = z."""
        if self.is_wide:
            return self.b
        return (
            self.rmatvec(self.b) if len(self.free) else self.columns * self.problem.centred.null_correlations
        )

    def column_squares(self) -> Floats:
        """Those of A, if no column is unpenalised."""
        squares: Floats = self.problem.centred.curvatures * self.columns[:, 0] ** 2
        return squares

    def gram(self) -> Floats:
        """AAᵀ if A is wide, and else AᵀA."""
        if self.is_wide:
            gram = _gram(self._Xt, self.columns, self.rows)
            # Q is projected out of both sides. b has no part along it, so filling that null space only conditions G.
            image = gram @ self.Q
            inner = self.Q.T @ image
            filling = (gram.trace() - inner.trace()) / len(gram) * np.eye(len(inner))
            image -= self.Q @ (inner + filling) / 2
            gram -= np.hstack([image, self.Q]) @ np.hstack([self.Q, image]).T
            return gram
        gram = _gram(self.X, self.rows, self.columns)
        sums = self._Xt @ (self.rows * self.Q) if len(self.free) else self.means[:, None]
        removed = self.columns * sums
        gram -= removed.dot(removed.T.copy())  # as a general product, which is the quicker for a thin one
        return gram

    def coefs(self, x: Floats) -> Floats:
        """β as (λs, p, tasks), from x with a column for each λ and task."""
        tasks, coefs = self.problem.fit.tasks, self.columns * x
        if len(self.free):
            coefs[self.free] = self._free_coefs @ (np.tile(self._y, x.shape[1] // tasks) - self._predict(x))
        return coefs.reshape(len(x), -1, tasks).transpose(1, 0, 2)

    def targets(self, tol: float, objectives: Floats) -> Floats:
        """The gap at which to stop, for each of these objectives."""
        return np.array([target_gap(tol, value, self.problem.scale, 0.0) for value in objectives.tolist()])

    def objectives(self, lams: Floats, products: Floats) -> Floats:
        """From the `products` of Galerkin solutions z with `right`: the dual's if A is wide, and else the primal's."""
        return lams * products / 2 if self.is_wide else self.problem.null.value - products / 2

    def in_gap_units(self, lams: Floats, gradients: Floats) -> Floats:
        """Scaled so that their squares sum to the gap. As they come, they may be too large or small to square."""
        return gradients / (np.sqrt(2 * lams) * math.sqrt(self.problem.scale))

    def gaps(self, lams: Floats, gradient_norms: Floats) -> Floats:
        return self.in_gap_units(lams, gradient_norms) ** 2

    def checked(
        self, lams: Floats, x: Floats, norms: Floats, objectives: Floats, tol: float
    ) -> Stretch | None:
        """The answers to one task, if they are good enough or time is up.

        The `norms` of their gradients were found without X, and so miss some rounding. That is largest at the least
        λ, whose gradient is computed afresh and added to the others.
        """
        last = x[:, -1:]
        rounding = lengths((self.rmatvec(self.b - self.matvec(last)) - lams[-1] * last).T)
        gaps = self.gaps(lams, np.append(norms[:-1], 0.0) + rounding)
        is_final = (gaps <= self.targets(tol, objectives)).all() or out_of_time()
        return self.stretch(x, gaps, objectives) if is_final else None

    def stretch(self, x: Floats, gaps: Floats, objectives: Floats) -> Stretch:
        problem, coefs = self.problem, self.coefs(x)
        intercepts = problem.intercepts(coefs, problem.null.intercept[None])
        proved = None if len(self.free) else gaps
        coefs = coefs.reshape(len(gaps), *problem.coef_shape)
        return Stretch(coefs, intercepts, proved, route="ridge", objectives=objectives)


def lengths(rows: Floats) -> Floats:
    """Their norms, by BLAS, since NumPy's would take fourth powers of the data and so could overflow."""
    from scipy.linalg.blas import dnrm2

    return np.array([dnrm2(row) for row in rows])


def _shifted(X: Matrix, shifts: Floats) -> Matrix:
    if not shifts.any():
        return X
    if isinstance(X, np.ndarray):
        return X - shifts
    from scipy import sparse

    return X - sparse.csc_array(np.ones((X.shape[0], 1))) @ sparse.csc_array(shifts[None])


def _is_nearly_dense(X: Matrix) -> bool:
    return isinstance(X, np.ndarray) or bool(X.nnz > 0.1 * X.shape[0] * X.shape[1])


def _gram(X: Matrix, rows: Floats, columns: Floats) -> Floats:
    """SᵀS for S = diag(rows)·X·diag(columns). Equal row factors need no copy of X."""
    if rows.min() == rows.max():
        columns = rows[0] * columns
    else:
        X = X * rows
    if _is_nearly_dense(X):
        X = dense(X)  # no more than a few times its size, and BLAS is then faster
    gram: Floats = dense(X.T @ X)
    gram *= columns
    gram *= columns.T
    return gram
