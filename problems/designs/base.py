"""What solvers may ask of X."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

from ..arrays import Floats, Ints, Mask


class Moments(NamedTuple):
    """What one pass over X tells about each column."""

    means: Floats  # zero when there is no intercept
    curvatures: Floats  # weighted mean square about `means`; exactly zero for a constant column
    correlations: Floats  # of the centred column with a given residual


class Columns(Protocol):
    """Operations on one column j of X, as a kernel type."""

    def dot(self, j: int, vector: Floats) -> float: ...

    def weighted_dot(self, j: int, weights: Floats, vector: Floats) -> float: ...

    def axpy(self, j: int, scale: float, vector: Floats) -> None: ...

    def weighted_axpy(self, j: int, scale: float, weights: Floats, vector: Floats) -> None: ...

    def cross(self, j: int, other: int, weights: Floats) -> float:
        """The weighted product of two columns. `weights` may be one number."""


class Design(ABC):
    """The matrix X − 1·meansᵀ, which is never formed.

    Vectors over the rows are (tasks, n) arrays, and vectors over the columns are (p, tasks).
    """

    shape: tuple[int, int]
    means: Floats | None = None

    def matvec(self, coef: Floats) -> Floats:
        eta = self._matvec(coef)
        if self.means is not None:
            eta -= self.means.dot(coef)[:, None]
        return eta

    def rmatvec(self, residual: Floats) -> Floats:
        correlations = self._rmatvec(residual)
        if self.means is not None:
            by_task = correlations.T  # NumPy is slow along a short last axis
            by_task -= residual.sum(axis=1, keepdims=True) * self.means
        return correlations

    def rmatvec_of(self, columns: Ints, residual: Floats) -> Floats:
        """`rmatvec` for some columns."""
        return self.take(columns).rmatvec(residual)

    @abstractmethod
    def _matvec(self, coef: Floats) -> Floats: ...

    @abstractmethod
    def _rmatvec(self, residual: Floats) -> Floats: ...

    @property
    @abstractmethod
    def entries(self) -> int:
        """How many numbers a pass reads."""

    @property
    def pass_cost(self) -> float:
        """The time of a pass, in units of reading one dense entry."""
        return self.entries

    @property
    @abstractmethod
    def columns(self) -> Columns:
        """The stored, uncentred columns."""

    @property
    @abstractmethod
    def take_cost(self) -> float:
        """Taking a column and reading it costs this many times its share of a pass."""

    @abstractmethod
    def moments(self, weights: Floats, residual: Floats, centre: bool) -> Moments:
        """`weights` sum to one; if `centre`, `residual` sums to zero.

        Columns are summed about the heaviest row, so that neither an offset nor a light outlier costs digits.
        """

    @abstractmethod
    def shifted(self, shifts: Floats, rows: Mask) -> Design:
        """A copy with `shifts` subtracted from each column, at least in those rows."""

    @abstractmethod
    def take(self, columns: Ints, known: Design | None = None) -> Design:
        """Those columns, stored by column. `known`, an earlier take of the first few, is reused."""

    def narrowed(self, columns: Ints) -> Design:
        """As `take`, of a take that is no longer needed, for increasing `columns`."""
        return self.take(columns)

    def best_order(self, columns: Ints) -> Ints:
        """Those columns, in the order in which a take of them is fastest to work on."""
        return columns

    @abstractmethod
    def after_ones(self) -> Design:
        """A column of ones, then the stored columns, with no implicit centring."""

    @abstractmethod
    def gram(self, weights: Floats, out: Floats, first: int = 0) -> None:
        """Fill the rows and columns of `out` from `first` on with Xᵀ·diag(weights)·X."""

    @abstractmethod
    def gram_cost(self) -> float:
        """The time of a whole Gram matrix, in the units of `pass_cost`."""
