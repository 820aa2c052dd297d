"""Inner products between two sets of vectors.

BLAS repacks both operands, which costs as much as the product when one set is small. This kernel packs only
`LANES` vectors of the left set at a time, and reads the right set where it lies, in either memory order.
"""

import numpy as np
from numba import types

from ..arrays import Floats, Ints
from ..jit import inlined, kernel, kernel_for
from ..simd import LANES, Lanes, add_into, load, prefetch, splat, stack_panel, store
from .threads import side_by_side, threads_for

STRETCH = 2048 // LANES  # entries of each vector at a time, so that a panel stays in the first-level cache
TILE = 6  # right vectors that meet a panel at once: their sums fill twelve registers
BLOCK = 100 * TILE  # right vectors at a time, of which a stretch or two fit the second-level cache
CACHED = 2_000_000  # entries; fetching fewer ahead only slows the arithmetic
UNWEIGHTED, UNSHIFTED = np.ones(1), np.empty(0)


def products(
    left: Floats,
    lefts: Ints,
    right: Floats,
    rights: Ints,
    out: Floats,
    weights: Floats = UNWEIGHTED,
    shifts: Floats | None = None,
    upper: bool = False,
) -> None:
    """`add_products`, on as many threads as are allowed."""
    operands = left, lefts, UNSHIFTED if shifts is None else shifts, weights, right, rights
    n, count = right.shape[1], len(rights)
    parts = threads_for(count * n * (1 + len(lefts) / LANES))
    if parts == 1:
        add_products(*operands, upper, out, 0, n, 0, count)
    elif n > 4 * count:  # each thread sums over some of the entries, so that none reads another's
        sums = np.zeros((parts, count, count if upper else len(lefts)))
        cuts = [n * part // parts for part in range(parts + 1)]
        side_by_side(lambda i: add_products(*operands, upper, sums[i], cuts[i], cuts[i + 1], 0, count), parts)
        first = count - len(lefts) if upper else 0  # the earlier columns may not have been set
        out[:count, first : sums.shape[2]] += sums[:, :, first:].sum(axis=0)
    else:
        cuts = [count * part // parts for part in range(parts + 1)]
        side_by_side(lambda i: add_products(*operands, upper, out, 0, n, cuts[i], cuts[i + 1]), parts)


_VECTORS, _ROW = (
    types.Array(types.float64, 2, "A", readonly=True),
    types.Array(types.float64, 1, "C", readonly=True),
)
_PICKS, _OUT = types.int64[::1], types.float64[:, ::1]


# Both sets may lie in either order, since an entry is read at a time. So this is compiled only once.
@kernel_for(_VECTORS, _PICKS, _ROW, _ROW, _VECTORS, _PICKS, types.boolean, _OUT, *[types.int64] * 4)
def add_products(
    left: Floats,
    lefts: Ints,
    shifts: Floats,
    weights: Floats,
    right: Floats,
    rights: Ints,
    upper: bool,
    out: Floats,
    top: int,
    bottom: int,
    low: int,
    high: int,
) -> None:
    """out[j, i] += Σ weights·(left[lefts[i]] − shifts[lefts[i]])·right[rights[j]].

    The sum runs from `top` to `bottom`, and j from `low` to `high`. `shifts` may be empty, and `weights` one number.
    With `upper`, the lefts are the last of the rights, i counts as j does, and the lower triangle may be skipped.
    """
    n, first = bottom - top, len(rights) - len(lefts) if upper else 0
    panel, spare = stack_panel(STRETCH), stack_panel(1)
    strided = right.strides[1] > right.itemsize  # each entry then brings a whole cache line with it
    stretch = n // (n // (STRETCH // (1 + strided)) + 1) + 1  # all about as long
    # The processor fetches contiguous vectors ahead by itself, which suffices while they are in the cache.
    fetch_ahead = strided or len(rights) * right.shape[1] > CACHED
    for block in range(low, high, BLOCK):
        for start in range(top, bottom, stretch):
            length = min(stretch, bottom - start)
            for stop in range(len(lefts), 0, -LANES):  # a triangle's narrow panel is then its shortest
                i, end = max(stop - LANES, 0), min(block + BLOCK, high, first + stop if upper else high)
                if block < end:
                    _pack(left, lefts[i:stop], shifts, weights, start, panel[:length], spare)
                cold = stop == len(lefts) and fetch_ahead
                for j in range(block, end, TILE):
                    sums = six_by_panel(right, rights[j:], start, panel[:length], cold)
                    for r in range(min(TILE, end - j)):
                        add_into(out[j + r, first + i : first + stop], sums[r])


@inlined
def _pack(
    values: Floats, picks: Ints, shifts: Floats, weights: Floats, start: int, panel: Floats, spare: Floats
) -> None:
    last = len(picks) - 1  # past the end, repeat the last vector; its results are discarded
    for q in range(0, LANES, 4):
        a, b = values[picks[min(q, last)], start:], values[picks[min(q + 1, last)], start:]
        c, d = values[picks[min(q + 2, last)], start:], values[picks[min(q + 3, last)], start:]
        lanes = panel[:, q:]
        for t in range(len(panel)):
            lanes[t, 0], lanes[t, 1], lanes[t, 2], lanes[t, 3] = a[t], b[t], c[t], d[t]
    for q in range(LANES):
        spare[0, q] = shifts[picks[min(q, last)]] if len(shifts) else 0.0
    shift, step = load(spare, 0), len(weights) > 1
    for t in range(len(panel)):
        store(panel, t * LANES, weights[np.uint64((start + t) * step)] * (load(panel, t * LANES) - shift))


type Six = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]


@inlined
def six_by_panel(values: Floats, picks: Ints | range, start: int, panel: Floats, cold: bool) -> Six:
    """The first six picked rows of `values`, from `start` on, times the panel. If `cold`, it fetches ahead."""
    last = len(picks) - 1
    A, B, C = (
        values[picks[0], start:],
        values[picks[min(1, last)], start:],
        values[picks[min(2, last)], start:],
    )
    D, E = values[picks[min(3, last)], start:], values[picks[min(4, last)], start:]
    F = values[picks[min(5, last)], start:]
    rows, zero = (A, B, C, D, E, F), splat(0.0)
    sums = zero, zero, zero, zero, zero, zero
    if not cold:
        # The step is hidden from LLVM, which would otherwise unroll the loop and spill registers.
        t, one = np.uint64(0), np.uint64(values.itemsize // 8)
        while t < np.uint64(len(panel)):
            sums, t = _add_entry(sums, rows, t, load(panel, np.int64(t) * LANES)), t + one
        return sums
    # Fetch ahead into the next stretch if all of it fits the cache, and else into a later tile.
    later, further = (
        (0, start + len(panel)) if len(values) <= min(BLOCK, values.shape[1] // 4) else (2 * TILE, start)
    )
    for i in range(len(panel)):  # eight steps cross a cache line, so each asks for another of eight rows
        prefetch(values[np.uint64(picks[np.uint64(min(later + i % 8, last))])], further + i)
        sums = _add_entry(sums, rows, i, load(panel, i * LANES))
    return sums


@inlined
def _add_entry(sums: Six, rows: tuple[Floats, ...], t: int | np.uint64, x: Lanes) -> Six:
    (a, b, c, d, e, f), (A, B, C, D, E, F) = sums, rows
    return a + A[t] * x, b + B[t] * x, c + C[t] * x, d + D[t] * x, e + E[t] * x, f + F[t] * x


@kernel
def mirror(gram: Floats, first: int, count: int) -> None:
    """Copy the columns from `first` on into their rows, below the diagonal."""
    for band in range(first, count, 8):
        rows = gram[band : min(band + 8, count)]
        for j in range(band):
            source = gram[j, band:]
            for i in range(len(rows)):
                rows[i, j] = source[i]
        for i in range(len(rows)):
            for j in range(band, band + i):
                rows[i, j] = gram[j, band + i]
