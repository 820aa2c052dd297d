"""Give each column unit variance, in place. Dense columns are centred too; sparse ones never are."""

from typing import Any

import numpy as np

from .designs import slabs


def standardize_in_place(X: Any) -> str:
    """Returns a note for the user. A constant column has no variance to scale."""
    if isinstance(X, np.ndarray):
        for first, last in slabs(np.full(X.shape[1], X.shape[0])):
            _standardize_dense(X[:, first:last])
        return "standardised: each column has mean 0 and variance 1"
    for first, last in slabs(np.diff(X.indptr)):
        entries = X.data[X.indptr[first] : X.indptr[last]]
        _scale_sparse(entries, np.diff(X.indptr[first : last + 1]), X.shape[0])
    return "standardised: each column has variance 1, and is not centred, so that X stays sparse"


def _standardize_dense(columns: Any) -> None:
    # Shifting by an entry makes a constant column exactly zero; dividing by the range averts overflow.
    columns -= columns[0].copy()
    varies = columns.any(axis=0)
    columns /= np.where(varies, np.ptp(columns, axis=0), 1)
    columns -= columns.mean(axis=0)
    columns /= np.where(varies, columns.std(axis=0), 1)


def _scale_sparse(entries: Any, counts: Any, n: int) -> None:
    column = np.repeat(np.arange(len(counts)), counts)
    largest = np.full(len(counts), np.finfo(float).tiny)
    np.maximum.at(largest, column, np.abs(entries))
    relative = entries / largest[column]
    mean = np.bincount(column, relative, len(counts)) / n
    squares = np.bincount(column, (relative - mean[column]) ** 2, len(counts)) + (n - counts) * mean**2
    entries /= np.where(squares > 0, largest * np.sqrt(squares / n), 1)[column]
