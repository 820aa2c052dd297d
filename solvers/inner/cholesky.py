"""A Cholesky factor L, stored by rows, that gains and loses rows.

Each kernel handles several rows at a time, so that a loaded number serves several multiplications.
"""

import math

from ...problems.arrays import Floats, Ints
from ...problems.designs.products import TILE, six_by_panel
from ...problems.jit import kernel
from ...problems.simd import LANES, load, load_some, store, total


@kernel
def dot(a: Floats, b: Floats, length: int) -> float:
    whole = length - length % LANES
    sums = load_some(a[whole:length]) * load_some(b[whole:length])
    for i in range(0, whole, LANES):
        sums = sums + load(a, i) * load(b, i)
    return total(sums)


@kernel
def forward(L: Floats, first: int, size: int, x: Floats) -> None:
    """x ← L⁻¹x, of which the entries before `first` are done."""
    while first + 4 <= size:
        i = first
        a, b, c, d = L[i], L[i + 1], L[i + 2], L[i + 3]
        whole = i - i % LANES
        tail = load_some(x[whole:i])
        sa, sb = load_some(a[whole:i]) * tail, load_some(b[whole:i]) * tail
        sc, sd = load_some(c[whole:i]) * tail, load_some(d[whole:i]) * tail
        for j in range(0, whole, LANES):
            some = load(x, j)
            sa, sb, sc, sd = (
                sa + load(a, j) * some,
                sb + load(b, j) * some,
                sc + load(c, j) * some,
                sd + load(d, j) * some,
            )
        xa = (x[i] - total(sa)) * (1 / a[i])
        xb = (x[i + 1] - total(sb) - b[i] * xa) * (1 / b[i + 1])
        xc = (x[i + 2] - total(sc) - c[i] * xa - c[i + 1] * xb) * (1 / c[i + 2])
        xd = (x[i + 3] - total(sd) - d[i] * xa - d[i + 1] * xb - d[i + 2] * xc) * (1 / d[i + 3])
        x[i], x[i + 1], x[i + 2], x[i + 3] = xa, xb, xc, xd
        first += 4
    for i in range(first, size):
        x[i] = (x[i] - dot(L[i], x, i)) / L[i, i]


@kernel
def forward_panel(L: Floats, rows: Ints, panel: Floats) -> None:
    """`forward` on each column of the panel. `rows` counts from zero up to the order of L."""
    for first in range(0, len(rows), TILE):
        sums = six_by_panel(L, rows[first:], 0, panel[:first])
        for i in range(first, min(first + TILE, len(rows))):
            rest = load(panel, i * LANES) - sums[i - first]
            for j in range(first, i):
                rest = rest - L[i, j] * load(panel, j * LANES)
            store(panel, i * LANES, (1 / L[i, i]) * rest)


@kernel
def backward(L: Floats, size: int, x: Floats) -> None:
    """x ← L⁻ᵀx."""
    for i in range(size - 4, -1, -4):
        a, b, c, d = L[i], L[i + 1], L[i + 2], L[i + 3]
        xd = x[i + 3] * (1 / d[i + 3])
        xc = (x[i + 2] - d[i + 2] * xd) * (1 / c[i + 2])
        xb = (x[i + 1] - d[i + 1] * xd - c[i + 1] * xc) * (1 / b[i + 1])
        xa = (x[i] - d[i] * xd - c[i] * xc - b[i] * xb) * (1 / a[i])
        x[i], x[i + 1], x[i + 2], x[i + 3] = xa, xb, xc, xd
        for j in range(i):
            x[j] -= a[j] * xa + b[j] * xb + c[j] * xc + d[j] * xd
    for i in range(size % 4 - 1, -1, -1):
        x[i] /= L[i, i]
        for j in range(i):
            x[j] -= L[i, j] * x[i]


@kernel
def delete(L: Floats, size: int, gone: int, solved: Floats, cosines: Floats, sines: Floats) -> None:
    """Remove a row and restore the triangle by Givens rotations, which keep `solved` equal to L⁻¹·(its side)."""
    i = gone + 1
    while i < size:
        count, done = 1, gone
        if i + 4 <= size:  # each rotation waits for the last, so interleave four rows
            a, b, c, d = L[i, gone:], L[i + 1, gone:], L[i + 2, gone:], L[i + 3, gone:]
            ha, hb, hc, hd = a[0], b[0], c[0], d[0]
            for j in range(i - 1 - gone):
                cos, sin, na, nb, nc, nd = cosines[j], sines[j], a[j + 1], b[j + 1], c[j + 1], d[j + 1]
                a[j], b[j], c[j], d[j] = (
                    cos * ha + sin * na,
                    cos * hb + sin * nb,
                    cos * hc + sin * nc,
                    cos * hd + sin * nd,
                )
                ha, hb, hc, hd = (
                    cos * na - sin * ha,
                    cos * nb - sin * hb,
                    cos * nc - sin * hc,
                    cos * nd - sin * hd,
                )
            count, done = 4, i - 1
            L[i, done], L[i + 1, done], L[i + 2, done], L[i + 3, done] = ha, hb, hc, hd
        for last in range(i, i + count):
            row, above = L[last], L[last - 1]
            _rotate(row[done:], last - 1 - done, cosines[done - gone :], sines[done - gone :])
            length = math.sqrt(row[last - 1] ** 2 + row[last] ** 2)
            cosines[last - 1 - gone], sines[last - 1 - gone] = row[last - 1] / length, row[last] / length
            row[last - 1] = length
            for j in range(last):
                above[j] = row[j]
        i += count
    _rotate(solved[gone:], size - 1 - gone, cosines, sines)


@kernel
def _rotate(row: Floats, count: int, cosines: Floats, sines: Floats) -> None:
    held = row[0]
    for j in range(count):
        row[j], held = cosines[j] * held + sines[j] * row[j + 1], cosines[j] * row[j + 1] - sines[j] * held
    row[count] = held
