"""Large arrays, and the pages that they lie on."""

import ctypes
import math
import mmap

import numpy as np

from .arrays import Floats
from .jit import kernel

CACHE_LINE, HUGE_PAGE = 8, 2**18  # in float64s
SMALL = 2**11  # aligning so little would cost more than it saves
LARGE = 2**23


def scratch(rows: int, columns: int) -> Floats:
    """An uninitialised, aligned matrix. A large one lies on huge pages, whose first use costs a tenth as much."""
    size = rows * columns
    if size < SMALL:
        return np.empty((rows, columns))
    unit = CACHE_LINE if size < HUGE_PAGE // 2 else HUGE_PAGE
    buffer = np.empty((size // unit + 2) * unit)  # NumPy asks for huge pages from two of them up
    first = -(ctypes.addressof(ctypes.c_char.from_buffer(buffer)) // 8) % unit
    return buffer[first : first + size].reshape(rows, columns)


def mostly_zeros(shape: tuple[int, ...]) -> Floats:
    """Zeros. A large array avoids huge pages, so that only the surroundings of what is written take memory."""
    size = math.prod(shape)
    if size < LARGE:
        return np.zeros(shape)
    return np.frombuffer(mmap.mmap(-1, 8 * size, access=mmap.ACCESS_COPY)).reshape(shape)


def square_scratch(order: int) -> Floats:
    """Its rows are an odd number of cache lines long, as a power of two would send them all to one set of the cache."""
    return scratch(order, -(-order // CACHE_LINE) * CACHE_LINE | CACHE_LINE)


@kernel
def copy_into(target: Floats, source: Floats) -> None:
    """For kernels, in which assigning one array to a slice of another would allocate."""
    for i in range(len(target)):
        target[i] = source[i]
