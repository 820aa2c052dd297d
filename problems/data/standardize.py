"""Give each column unit variance, and keep what is needed to undo it."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints, Mask, Matrix
from .dataset import Dataset, Scaling
from .designs import slabs

# A column whose range is no more than this share of its size is constant but for rounding.
ROUNDING = 64 * np.finfo(float).eps


def standardized(dataset: Dataset, center: bool = True, copy: bool = True) -> Dataset:
    """A sparse X is never centred, and a constant column is never scaled.

    Rows count by the data set's weights. Centring changes a model that has no intercept, so turn it off for one.
    """
    X, (n, p) = dataset.X, dataset.X.shape
    means, scales = np.zeros(p), np.ones(p)
    weights = None if dataset.weights is None else dataset.weights / dataset.weights.sum()
    if isinstance(X, np.ndarray):
        # Even without `copy`, a view is left alone: it may be of the caller's DataFrame.
        X = np.array(X, float) if copy else np.require(X, float, ["O", "W"])
        for first, last in slabs(np.full(p, n)):
            means[first:last], scales[first:last] = _standardize_dense(X[:, first:last], weights, center)
        note = "mean 0 and variance 1" if center else "variance 1, and is not centred"
    else:
        X = X.tocsc(copy=copy).astype(float, copy=False)
        shares = np.full(n, 1 / n) if weights is None else weights
        for first, last in slabs(np.diff(X.indptr)):
            span, counts = slice(X.indptr[first], X.indptr[last]), np.diff(X.indptr[first : last + 1])
            scales[first:last] = _scale_sparse(X.data[span], X.indices[span], counts, shares)
        note = "variance 1, and is not centred, so that X stays sparse"
    notes = (*dataset.notes, f"standardised: each column has {note}")
    return replace(dataset, X=X, scaling=Scaling(means, scales), notes=notes)


def scales_from_moments(X: Matrix, weights: Floats, means: Floats, variances: Floats) -> Floats:
    """The scales of `standardized`, which reads only those columns that the moments leave in doubt."""
    scales = np.sqrt(variances.clip(0.0))
    # A range is at least twice the deviation, but may be far more: a rare category has a small deviation.
    doubtful = np.flatnonzero(~_varies(scales, means) & (scales > 0))
    scales[scales == 0] = 1.0
    if len(doubtful):
        scaling = standardized(Dataset(X[:, doubtful], np.empty(0), weights=weights)).scaling
        assert scaling is not None
        scales[doubtful] = scaling.scales
    return scales


def _varies(ranges: Floats, sizes: Floats) -> Mask:
    return ranges > ROUNDING * np.abs(sizes)


def _standardize_dense(
    columns: Floats, weights: Floats | None, center: bool
) -> tuple[Floats | float, Floats]:
    counted = slice(None) if weights is None else weights > 0
    origin, ranges = columns[counted][0].copy(), np.ptp(columns[counted], axis=0)
    varies = _varies(ranges, origin)
    # Shifting by an entry keeps the digits of a column with a large offset; dividing averts overflow.
    relative = (columns - origin) / np.where(varies, ranges, np.inf)
    shares = None if weights is None else weights[counted]
    means = np.average(relative[counted], axis=0, weights=shares)
    spreads = np.where(
        varies, np.sqrt(np.average((relative[counted] - means) ** 2, axis=0, weights=shares)), 1
    )
    scales = np.where(varies, ranges * spreads, 1)
    if not center:
        columns /= scales
        return 0.0, scales
    np.divide(relative - means, spreads, out=columns)
    return origin + ranges * means, scales


def _scale_sparse(entries: Floats, rows: Ints, counts: Ints, shares: Floats) -> Floats:
    p, all_columns = len(counts), np.repeat(np.arange(len(counts)), counts)
    counted = shares[rows] > 0
    values, weights, column = entries[counted], shares[rows][counted], all_columns[counted]
    has_zeros = np.bincount(column, minlength=p) < np.count_nonzero(shares)
    largest, least = np.where(has_zeros, 0, -np.inf), np.where(has_zeros, 0, np.inf)
    np.maximum.at(largest, column, values)
    np.minimum.at(least, column, values)
    varies = _varies(largest - least, largest)
    ranges = np.where(varies, largest - least, 1)
    relative = (values - least[column]) / ranges[column]
    zero = np.where(has_zeros, -least / ranges, 0)
    zeros = np.maximum(1 - np.bincount(column, weights, p), 0) * has_zeros  # their share of the weight
    mean = np.bincount(column, weights * relative, p) + zeros * zero
    variance = np.bincount(column, weights * (relative - mean[column]) ** 2, p) + zeros * (zero - mean) ** 2
    scales = np.where(varies, ranges * np.sqrt(variance), 1)
    entries /= scales[all_columns]
    return scales
