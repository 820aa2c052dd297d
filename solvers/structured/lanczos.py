"""(AAᵀ + λI)α = b for many λ at once: a shift leaves the Krylov space unchanged (Frommer and Maass 1999)."""

from collections.abc import Callable

import numpy as np

from ...problems.arrays import TINY, Floats
from ...problems.designs import SparseDesign
from ...problems.designs.sparse_columns import SparseColumns
from ...problems.jit import kernel
from ..deadline import out_of_time
from .standard_form import StandardForm, lengths


class SparseGram:
    """Products with AAᵀ, in one pass over a wide sparse X."""

    def __init__(self, form: StandardForm) -> None:
        # With columns of equal length side by side, the processor foresees where each short loop ends.
        counts = np.diff(form.X.indptr)
        order = counts.clip(max=255).astype(np.uint8).argsort(kind="stable")
        X = form.X[:, order]
        X.data *= form.columns[order, 0].repeat(counts[order])
        self.form, self.columns = form, SparseDesign.of(X).columns

    def times(self, vector: Floats) -> Floats:
        form, image = self.form, np.zeros(vector.shape)
        _add_gram_product(self.columns, (form.rows * form.project(vector)).ravel(), image.ravel())
        return form.project(form.rows * image)


@kernel
def _add_gram_product(columns: SparseColumns, vector: Floats, out: Floats) -> None:
    for j in range(len(columns.starts)):
        columns.axpy(j, columns.dot(j, vector), out)


class Lanczos:
    """The vectors and the tridiagonal matrix of AAᵀ, started from b, which is a column."""

    def __init__(
        self, form: StandardForm, lam: float, target: Callable[[float], float], most_steps: int
    ) -> None:
        """Goes on until ridge's gap at this λ, and so at larger ones, is within `target(objective)`."""
        gram, b = SparseGram(form), form.b
        residual = float(np.linalg.norm(b))  # the norm of what conjugate gradients would leave
        vector, former = b / (residual + TINY), np.zeros(b.shape)
        vectors: list[Floats] = []
        diagonal, couplings = [], [0.0]
        pivot, objective = 1.0, 0.0
        for _ in range(most_steps):
            image = gram.times(vector)
            square = float(np.vdot(vector, image))
            if vectors and (residual**2 * (square / (2 * lam)) <= target(objective) or out_of_time()):
                break
            vectors.append(vector.ravel())
            diagonal.append(square)
            following = image - square * vector - couplings[-1] * former
            pivot = square + lam - couplings[-1] * (couplings[-1] / pivot)
            couplings.append(lengths(following.T).item())
            objective += lam / (2 * pivot) * residual**2  # the dual's, which rises to the optimum
            residual *= couplings[-1] / pivot
            vector, former = following / (couplings[-1] + TINY), vector
        self.vectors, self.bands = np.array(vectors).T, np.array([couplings[:-1], diagonal, couplings[1:]])

    def solutions(self, lams: Floats, right: Floats) -> Floats:
        """α, with a column for each λ. Each column of `right` is b."""
        from scipy.linalg import solve_banded

        first = np.linalg.norm(right[:, 0]) * np.eye(1, self.vectors.shape[1])[0]
        identity = np.array([[0.0], [1.0], [0.0]])
        weights = [solve_banded((1, 1), self.bands + lam * identity, first) for lam in lams]
        alphas: Floats = self.vectors @ np.transpose(weights)
        return alphas
