"""A problem's data and penalty in the forms that peers ask for."""

from typing import Any, NamedTuple

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats, Ints


def own_design(problem: Problem, by_rows: bool = False) -> Any:
    """A writable X, as the peer's own user would hold it. Call this off the clock."""
    if isinstance(problem.X, np.ndarray):
        return problem.X.copy(order="C" if by_rows else "K")
    X = problem.X.tocsr() if by_rows else problem.X.copy()
    X.indices, X.indptr = X.indices.astype(np.int32, copy=False), X.indptr.astype(np.int32, copy=False)
    return X


class L1Terms(NamedTuple):
    """The lasso and the elastic net in one form; other penalties give the defaults."""

    l1_ratio: float
    weights: Floats | None
    positive: bool


def l1_terms(problem: Problem) -> L1Terms:
    penalty = problem.penalty
    weights = getattr(penalty, "weights", None)
    return L1Terms(
        float(getattr(penalty, "l1_ratio", 1.0)),
        None if weights is None else np.array(weights, dtype=float),
        bool(getattr(penalty, "positive", False)),
    )


def bounds(problem: Problem) -> tuple[Floats, Floats]:
    """Each coefficient's lower and upper limit."""
    lower = getattr(problem.penalty, "lower", 0.0 if l1_terms(problem).positive else -np.inf)
    upper = getattr(problem.penalty, "upper", np.inf)
    return np.full(problem.n_features, lower, dtype=float), np.full(problem.n_features, upper, dtype=float)


class Groups(NamedTuple):
    """Group g holds the columns `columns[edges[g]:edges[g + 1]]`."""

    columns: Ints
    edges: Ints
    weights: Floats


def groups_of(problem: Problem) -> Groups:
    labels = getattr(problem.penalty, "groups", None)
    labels = np.arange(problem.n_features) if labels is None else labels
    _, first, numbers = np.unique(labels, return_index=True, return_inverse=True)
    leaders = first[numbers]  # ordering by these leaves adjacent groups where they are
    sizes = np.unique(leaders, return_counts=True)[1]
    return Groups(np.argsort(leaders, kind="stable"), np.append(0, sizes.cumsum()), np.sqrt(sizes))


class Centred:
    """Least squares without intercept or weights, as scikit-learn's estimators prepare it for `*_path`.

    The path functions need this work, so it belongs on the peer's clock.
    """

    def __init__(self, problem: Problem, X: Any, y: Floats) -> None:
        weights = problem.sample_weight
        if weights is not None:
            weights = weights / np.mean(weights)
        dense = isinstance(X, np.ndarray)
        self.keywords: dict[str, Any] = {}  # a sparse X is centred and weighted inside the solver
        self._means = None
        if problem.intercept:
            shares = (np.ones(len(y)) if weights is None else weights) / len(y)
            self._means = X_mean, y_mean = shares @ X, shares @ y
            y = y - y_mean
            if dense:
                X = X - X_mean
            else:
                self.keywords.update(X_offset=X_mean, X_scale=np.ones_like(X_mean))
        if weights is not None and dense:
            X, y = (np.sqrt(weights) * X.T).T, (np.sqrt(weights) * y.T).T
        elif weights is not None:
            self.keywords.update(sample_weight=weights)
        self.X, self.y = X, y

    def intercepts(self, coefs: Floats) -> Floats:
        """One for each row of `coefs`."""
        if self._means is None:
            return np.zeros(coefs.shape[:1] + coefs.shape[2:])
        X_mean, y_mean = self._means
        return np.asarray(y_mean - np.tensordot(coefs, X_mean, axes=(1, 0)))
