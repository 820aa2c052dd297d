"""A matrix that is kept as two thin factors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .arrays import Array, Floats, as_floats

CHUNK = 2**16  # numbers gathered at a time, so that they stay in the cache
MAX_DENSE_ENTRIES = 2**31  # 16 GiB


@dataclass(frozen=True, eq=False, init=False, repr=False)
class LowRank:
    """The matrix `left @ right.T`."""

    left: Floats
    right: Floats

    def __init__(self, left: ArrayLike, right: ArrayLike) -> None:
        left, right = as_floats(left, "left"), as_floats(right, "right")
        if not (left.ndim == right.ndim == 2 and left.shape[1] == right.shape[1]):
            raise ValueError(
                f"left and right must be matrices with equally many columns, not {left.shape} and {right.shape}"
            )
        vars(self).update(left=np.ascontiguousarray(left), right=np.ascontiguousarray(right))

    @classmethod
    def zeros(cls, shape: tuple[int, ...]) -> LowRank:
        return cls(np.empty((shape[0], 0)), np.empty((shape[1], 0)))

    def __repr__(self) -> str:
        return f"LowRank({self.shape[0]} × {self.shape[1]}, rank {self.rank})"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    @property
    def rank(self) -> int:
        """The number of columns in each factor."""
        return int(self.left.shape[1])

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.left).all() and np.isfinite(self.right).all())

    def predict(self, rows: ArrayLike, columns: ArrayLike) -> Floats:
        """`toarray()[rows, columns]` for arrays of integers, without the whole matrix."""
        rows, columns = np.broadcast_arrays(
            _as_indices(rows, "rows", len(self.left)), _as_indices(columns, "columns", len(self.right))
        )
        shape, rows, columns = rows.shape, rows.ravel(), columns.ravel()
        entries, size = np.empty(len(rows)), CHUNK // (self.rank + 1) + 1
        for first in range(0, len(rows), size):
            part = slice(first, first + size)
            left, right = self.left.take(rows[part], axis=0), self.right.take(columns[part], axis=0)
            left *= right
            entries[part] = left @ np.ones(self.rank)
        return entries.reshape(shape)

    def toarray(self) -> Floats:
        if len(self.left) * len(self.right) > MAX_DENSE_ENTRIES:
            raise ValueError(f"{self} has over {MAX_DENSE_ENTRIES:,} entries; predict those that you need")
        return self.left @ self.right.T

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a LowRank cannot be made dense without a copy")
        return np.asarray(self.toarray(), dtype)

    def svd(self) -> tuple[Floats, Floats, Floats]:
        """U, s and Vᵀ, as from `numpy.linalg.svd`, with at most `rank` singular values."""
        (left, left_triangle), (right, right_triangle) = np.linalg.qr(self.left), np.linalg.qr(self.right)
        U, values, Vt = np.linalg.svd(left_triangle @ right_triangle.T, full_matrices=False)
        return left @ U, values, Vt @ right.T


def _as_indices(given: ArrayLike, name: str, length: int) -> Array:
    indices = np.asarray(given)
    if not indices.size:
        return indices.astype(np.intp)
    if indices.dtype.kind not in "iu":
        raise ValueError(f"{name} must be integers, not {indices.dtype}")
    for index in int(indices.min()), int(indices.max()):
        if not -length <= index < length:
            raise ValueError(f"{name} has the index {index}, but the matrix has {length} {name}")
    return indices
