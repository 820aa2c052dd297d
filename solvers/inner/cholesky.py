"""A Cholesky factor L, stored by rows, that gains and loses rows.

Each kernel handles four rows at a time, so that a loaded number serves several multiplications.
"""

import math

from ...problems.arrays import Floats
from ...problems.jit import kernel


@kernel
def dot(a: Floats, b: Floats, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@kernel
def forward(L: Floats, first: int, size: int, x: Floats) -> None:
    """x ← L⁻¹x, of which the entries before `first` are done."""
    while first + 4 <= size:
        i = first
        a, b, c, d = L[i], L[i + 1], L[i + 2], L[i + 3]
        sa = sb = sc = sd = 0.0
        for j in range(i):
            sa, sb, sc, sd = sa + a[j] * x[j], sb + b[j] * x[j], sc + c[j] * x[j], sd + d[j] * x[j]
        _finish_four(L, i, x, sa, sb, sc, sd)
        first += 4
    for i in range(first, size):
        x[i] = (x[i] - dot(L[i], x, i)) / L[i, i]


@kernel
def _finish_four(L: Floats, i: int, x: Floats, sa: float, sb: float, sc: float, sd: float) -> None:
    xa = (x[i] - sa) * (1 / L[i, i])
    xb = (x[i + 1] - sb - L[i + 1, i] * xa) * (1 / L[i + 1, i + 1])
    xc = (x[i + 2] - sc - L[i + 2, i] * xa - L[i + 2, i + 1] * xb) * (1 / L[i + 2, i + 2])
    xd = (x[i + 3] - sd - L[i + 3, i] * xa - L[i + 3, i + 1] * xb - L[i + 3, i + 2] * xc) * (
        1 / L[i + 3, i + 3]
    )
    x[i], x[i + 1], x[i + 2], x[i + 3] = xa, xb, xc, xd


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
def forward_four(L: Floats, size: int, sides: Floats) -> None:
    """`forward` on the first four rows of `sides`, as far as whole fours of L's rows go."""
    w, x, y, z = sides[0], sides[1], sides[2], sides[3]
    for i in range(0, size - 3, 4):
        sums = four_by_four(w, x, y, z, L[i], L[i + 1], L[i + 2], L[i + 3], i)
        _finish_four(L, i, w, sums[0], sums[1], sums[2], sums[3])
        _finish_four(L, i, x, sums[4], sums[5], sums[6], sums[7])
        _finish_four(L, i, y, sums[8], sums[9], sums[10], sums[11])
        _finish_four(L, i, z, sums[12], sums[13], sums[14], sums[15])


@kernel
def backward(L: Floats, size: int, x: Floats) -> None:
    """x ← L⁻ᵀx."""
    while size >= 4:
        size -= 4
        i = size
        a, b, c, d = L[i], L[i + 1], L[i + 2], L[i + 3]
        xd = x[i + 3] / d[i + 3]
        xc = (x[i + 2] - d[i + 2] * xd) / c[i + 2]
        xb = (x[i + 1] - d[i + 1] * xd - c[i + 1] * xc) / b[i + 1]
        xa = (x[i] - d[i] * xd - c[i] * xc - b[i] * xb) / a[i]
        x[i], x[i + 1], x[i + 2], x[i + 3] = xa, xb, xc, xd
        for j in range(i):
            x[j] -= a[j] * xa + b[j] * xb + c[j] * xc + d[j] * xd
    for i in range(size - 1, -1, -1):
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
