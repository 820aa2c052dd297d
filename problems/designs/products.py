"""Inner products between two sets of contiguous vectors.

BLAS first repacks its operands, which costs as much as the product when one set is small. This kernel reads
them where they lie, four by four, a cache-sized stretch at a time.
"""

import numpy as np

from ..arrays import Floats, read_only
from ..jit import kernel
from .threads import threads_for

SHORT = 128  # on shorter vectors, summing across each register dominates and BLAS wins
STRETCH = 1024
PANEL = 48  # vectors of `left` kept in the second-level cache while `right` streams past


def products(
    left: Floats, right: Floats, out: Floats, first: int = 0, scale: float = 1.0, lower: bool = False
) -> None:
    """Add scale·left·rightᵀ to `out`, from row `first` on. With `lower`, what is above its diagonal may be skipped."""
    (rows, n), count = left.shape, len(right)
    contiguous = left.flags.c_contiguous and right.flags.c_contiguous
    if contiguous and rows <= (320 if n >= SHORT else 12) and threads_for(right.size * rows / 16) == 1:
        add_products(read_only(left), read_only(right), scale, first if lower else count, out, first)
        return
    # NumPy halves the work of a product whose two factors are one array.
    split = first if lower else count
    for start, end in (0, split), (split, count):
        if start < end:
            block = np.dot(left, right[start:end].T)
            block *= scale
            out[first : first + rows, start:end] += block


def less_means(means: Floats | None, out: Floats) -> None:
    """Start the last rows of a Gram matrix at the correction for implicit centring."""
    if means is None:
        out[:] = 0.0
    else:
        np.multiply(-means[len(means) - len(out) :, None], means, out=out)


@kernel
def add_products(left: Floats, right: Floats, scale: float, diagonal: int, out: Floats, first: int) -> None:
    rows, n = left.shape
    stretch = n if n < 1.5 * STRETCH else STRETCH
    for start in range(0, n, stretch):
        end = min(start + stretch, n)
        for panel in range(0, rows, PANEL):
            last = min(panel + PANEL, rows)
            for j in range(0, min(len(right), diagonal + last), 4):
                for i in range(panel + max(j - diagonal - panel, 0) // 4 * 4, last, 4):
                    _four_by_four(left, right, i, j, start, end, scale, out[first:])


@kernel
def _four_by_four(
    left: Floats, right: Floats, i: int, j: int, start: int, end: int, scale: float, out: Floats
) -> None:
    top, edge = len(left) - 1, len(right) - 1  # past an end, repeat the last vector and discard the result
    w, x = left[i, start:end], left[min(i + 1, top), start:end]
    y, z = left[min(i + 2, top), start:end], left[min(i + 3, top), start:end]
    a, b = right[j, start:end], right[min(j + 1, edge), start:end]
    c, d = right[min(j + 2, edge), start:end], right[min(j + 3, edge), start:end]
    sums = four_by_four(w, x, y, z, a, b, c, d, len(w))
    for s in range(min(4, top + 1 - i)):
        for t in range(min(4, edge + 1 - j)):
            out[i + s, j + t] += scale * sums[4 * s + t]


@kernel
def four_by_four(
    w: Floats, x: Floats, y: Floats, z: Floats, a: Floats, b: Floats, c: Floats, d: Floats, length: int
) -> tuple[float, ...]:
    """The sixteen products of w, x, y, z with a, b, c, d, from eight loads a step."""
    wa = wb = wc = wd = xa = xb = xc = xd = ya = yb = yc = yd = za = zb = zc = zd = 0.0
    for t in range(length):
        wa, wb, wc, wd = wa + w[t] * a[t], wb + w[t] * b[t], wc + w[t] * c[t], wd + w[t] * d[t]
        xa, xb, xc, xd = xa + x[t] * a[t], xb + x[t] * b[t], xc + x[t] * c[t], xd + x[t] * d[t]
        ya, yb, yc, yd = ya + y[t] * a[t], yb + y[t] * b[t], yc + y[t] * c[t], yd + y[t] * d[t]
        za, zb, zc, zd = za + z[t] * a[t], zb + z[t] * b[t], zc + z[t] * c[t], zd + z[t] * d[t]
    return wa, wb, wc, wd, xa, xb, xc, xd, ya, yb, yc, yd, za, zb, zc, zd


@kernel
def mirror(gram: Floats, first: int, count: int) -> None:
    """Copy the rows from `first` on into their columns, above the diagonal."""
    for band in range(first, count, 8):
        rows = gram[band : min(band + 8, count)]
        for j in range(band):
            target = gram[j, band:]
            for i in range(len(rows)):
                target[i] = rows[i, j]
        for i in range(len(rows)):
            for j in range(band, band + i):
                gram[j, band + i] = rows[i, j]
