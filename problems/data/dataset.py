"""What the generator and every reader return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Dataset:
    """A design and its response, with whatever else is known about them."""

    X: Any  # a float64 ndarray or a SciPy csc_array
    y: NDArray[Any]  # numbers, or text labels
    feature_names: Sequence[str] | None = None
    groups: NDArray[Any] | None = None  # one label per column
    true_coef: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()  # sentences for the user on what was done to their data
    completion: bool = False  # y is a matrix with NaN where unobserved, for `Problem.completion`
