"""Watches the blocks outside the working set.

A block's score is the λ below which it would leave zero. Scores are sublinear in the residual, so for
r = a·r₀ + b·r₁ + e with a, b ≥ 0, score(r) ≤ a·score(r₀) + b·score(r₁) + ‖e‖·(the block's sensitivity).
Two full passes thus clear most blocks for every residual near them, and only the rest need a product.
If a pass reads a sketch of X, the bound takes in its error too.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...problems import Problem
from ...problems.arrays import TINY, Floats, Ints, Mask
from ...problems.jit import either, inlined, kernel
from ...problems.penalties import Separable
from ...problems.penalties.separable import fill_scores
from ..inner.ranking import keep_highest

CHUNK = 64  # scores that are tested together, since most hold nothing of interest
SKETCH_COST = 1 / 8  # of a pass
FARTHEST = 1.5  # a forecast reaches at most this many times the distance between the last two passes
_STATE = np.dtype(
    [
        ("last", np.int64),  # the row of the latest pass
        ("before", np.int64),  # and of the one at a higher λ; at first the same
        ("lams", np.float64, 2),  # of those passes, by row
        ("norms", np.float64, 2),  # of their residuals
        ("step", np.float64, 1),  # the λ of a step towards a far one
        ("sketched", np.bool_),
        ("waiting", np.int64),  # blocks that must come in
        ("rounds_here", np.int64),  # since λ last fell
        ("stale", np.bool_),  # a warm start has not been scanned yet
        ("paused", np.bool_),  # a dear solve has stopped halfway for a look outside
        ("passes", np.float64),  # over X, so far
    ],
    align=True,
)
_METRIC, _SENSITIVITY, _BLUR = 2, 2, 3


class Watch(NamedTuple):
    outside: Mask
    pinned: Mask  # never dropped
    residuals: Floats  # a row for each of two passes, then the metric of residuals
    scores: Floats  # a row for each of two passes, then their sensitivity to the residual and to a sketch
    found: Ints  # the waiting blocks, then those that a search has listed
    marks: Floats  # a number for each listed block, or for each and each λ
    mixes: Floats  # scratch, by λ
    state: Any


def watch_over(problem: Problem, batch: int, wanted: Mask) -> Watch:
    """At β = 0, with room for `batch` λ. The unpenalised blocks and the `wanted` ones (if any) are waiting."""
    term, (_, _, curvatures, correlations), residual = problem.term, problem.centred, problem.null.residual
    assert isinstance(term, Separable)
    count = term.block_count()
    watch = Watch(
        np.empty(count, bool),
        np.empty(count, bool),
        np.empty((3, residual.size)),
        np.empty((4, count)),
        np.empty(count + 1, np.int64),
        np.empty(count * (batch + 1) + CHUNK),
        np.empty((batch + 1, 4)),
        np.zeros(1, _STATE)[0],
    )
    norms, zeros = term.unit_norms(curvatures), np.zeros(correlations.size)
    _begin(watch, term.units, correlations, norms, zeros, residual, problem.fit.weights, wanted)
    return watch


def allow_for(watch: Watch, term: Separable, errors: Floats) -> None:
    """Later passes read columns that are off by these norms."""
    fill_scores(
        term.units, np.zeros(len(errors) * term.tasks), term.unit_norms(errors**2), watch.scores[_BLUR]
    )
    watch.state["sketched"] = True
    watch.state["passes"] += 1


@kernel
def _begin(
    watch: Watch,
    units: Any,
    correlations: Floats,
    norms: Floats,
    zeros: Floats,
    residual: Floats,
    weights: Floats,
    wanted: Mask,
) -> None:
    state, each, highest = watch.state, units.length() // len(watch.outside), 0.0
    for k in range(len(residual)):
        for i in range(len(weights)):
            watch.residuals[0, k * len(weights) + i] = residual[k, i]
            watch.residuals[_METRIC, k * len(weights) + i] = 1 / (weights[i] + TINY)
    fill_scores(units, correlations.reshape(-1), norms[:0], watch.scores[0])
    fill_scores(units, zeros, norms, watch.scores[_SENSITIVITY])
    for block in range(len(watch.outside)):
        # Constant columns never enter, whatever rounding makes of their correlations.
        watch.outside[block], watch.pinned[block] = norms[block * each] > 0, units.weights[block * each] == 0
        highest = watch.scores[0, block] if watch.scores[0, block] > highest else highest
        if (watch.pinned[block] or (len(wanted) and wanted[block])) and watch.outside[block]:
            watch.found[state["waiting"]], watch.outside[block] = block, False
            state["waiting"] += 1
    state["lams"][0], state["passes"] = highest, 1.0


@either
def level(watch: Watch) -> float:
    """The λ of the last pass."""
    return watch.state["lams"][watch.state["last"]]  # type: ignore[no-any-return]


@kernel
def open_pass(watch: Watch, lam: float, residual: Floats) -> int:
    """Note a pass. Returns the row of `scores` for it to fill."""
    state, square = watch.state, 0.0
    if lam < level(watch):
        state["before"], state["last"] = state["last"], 1 - state["last"]
    row: int = state["last"]
    for k in range(len(residual)):
        kept, metric = (
            watch.residuals[row, k * residual.shape[1] :],
            watch.residuals[_METRIC, k * residual.shape[1] :],
        )
        for i in range(residual.shape[1]):
            kept[i] = residual[k, i]
            square += residual[k, i] * metric[i] * residual[k, i]
    state["lams"][row], state["norms"][row], state["stale"] = lam, math.sqrt(square), False
    state["passes"] += SKETCH_COST if state["sketched"] else 1.0
    return row


@inlined
def stride_to(watch: Watch, lam: float) -> float:
    """How far to extrapolate the last two passes, to expect the scores at `lam`."""
    last, before = level(watch), watch.state["lams"][watch.state["before"]]
    return min((last - lam) / (before - last), FARTHEST) if lam < last < before else 0.0


@inlined
def forecast(before: Floats, last: Floats, stride: float, j: int) -> float:
    return last[j] + stride * (last[j] - before[j])  # type: ignore[no-any-return]


@kernel
def list_above(watch: Watch, stride: float, floor: float) -> int:
    """List the outside blocks whose forecast is above `floor`, marked with it, and say how many."""
    state, count = watch.state, np.uint64(0)
    found, marks = watch.found[state["waiting"] :], watch.marks
    for first in range(0, len(watch.outside), CHUNK):
        span = slice(first, first + CHUNK)
        before, last = watch.scores[state["before"]][span], watch.scores[state["last"]][span]
        free, above = watch.outside[span], 0
        for j in range(len(free)):
            above += (forecast(before, last, stride, j) > floor) & free[j]
        for j in range(len(free) if above else 0):
            found[count], marks[count] = first + j, forecast(before, last, stride, j)
            count += np.uint64((marks[count] > floor) & free[j])
    return np.int64(count)  # type: ignore[return-value]


@kernel
def summon(watch: Watch, listed: int, most: int) -> int:
    """Of the `listed` blocks, up to `most` with the highest marks become waiting ones. Says how many."""
    found = watch.found[watch.state["waiting"] :][:listed]
    count = keep_highest(found, watch.marks[:listed], most) if most > 0 else 0
    for block in found[:count]:
        watch.outside[block] = False
    watch.state["waiting"] += count
    return count


@kernel
def summon_above(watch: Watch, floor: float, most: int) -> int:
    """`summon`, by the scores of the last pass."""
    return summon(watch, list_above(watch, 0.0, floor), most)


@kernel
def list_doubts(watch: Watch, lams: Floats, residuals: Floats) -> int:
    """List the outside blocks that the last two passes cannot clear at every one of `lams`, and say how many."""
    mixes, loosest, count = watch.mixes[: len(lams)], watch.mixes[-1], np.uint64(0)
    loosest[:] = 0.0
    for row in range(len(lams)):
        _mix(watch, residuals[row].reshape(-1), 1 / lams[row], mixes[row])
        for t in range(len(loosest)):
            loosest[t] = loosest[t] if mixes[row, t] <= loosest[t] else mixes[row, t]
    found, failures = watch.found[watch.state["waiting"] :], watch.marks[:CHUNK]
    for first in range(0, len(watch.outside), CHUNK):
        free = watch.outside[first : first + CHUNK]
        failures[:] = 0.0
        if not _count_failures(watch, first, loosest, failures[: len(free)]):
            continue
        if len(lams) > 1:
            failures[:] = 0.0
            for mix in mixes:
                _count_failures(watch, first, mix, failures[: len(free)])
        for j in range(len(free)):
            found[count] = first + j
            count += np.uint64((failures[j] > 0) & free[j])
    return np.int64(count)  # type: ignore[return-value]


@inlined
def _mix(watch: Watch, residual: Floats, scale: float, out: Floats) -> None:
    """The non-negative least-squares a and b, ‖e‖, and the norm that the passes' errors go by, all scaled."""
    before, last, metric = watch.state["before"], watch.state["last"], watch.residuals[_METRIC]
    first, second = watch.residuals[before], watch.residuals[last]
    ff = fs = ss = fr = sr = 0.0
    for i in range(len(residual)):
        f, s = first[i] * metric[i], second[i] * metric[i]
        ff, fs, ss = ff + f * first[i], fs + f * second[i], ss + s * second[i]
        fr, sr = fr + f * residual[i], sr + s * residual[i]
    apart = ff - fs * (fs / ss)
    a = max((fr - fs * (sr / ss)) / apart, 0.0) if apart > 1e-12 * ff else 0.0
    b = max((sr - a * fs) / ss, 0.0) if ss > 0 else 0.0
    error = 0.0
    for i in range(len(residual)):
        e = residual[i] - a * first[i] - b * second[i]
        error += e * metric[i] * e
    blur = (a * watch.state["norms"][before] + b * watch.state["norms"][last]) * watch.state["sketched"]
    out[0], out[1], out[2], out[3] = scale * a, scale * b, scale * math.sqrt(error), scale * blur


@inlined
def _count_failures(watch: Watch, first: int, mix: Floats, out: Floats) -> int:
    """Add one for each block, from `first` on, whose bound is above one."""
    older, newer = watch.scores[watch.state["before"], first:], watch.scores[watch.state["last"], first:]
    by_error = watch.scores[_SENSITIVITY, first:]
    by_blur = watch.scores[_BLUR if watch.state["sketched"] else _SENSITIVITY, first:]
    a, b, error, blur, total = mix[0], mix[1], mix[2], mix[3], 0
    for j in range(len(out)):
        fails = not a * older[j] + b * newer[j] + error * by_error[j] + blur * by_blur[j] <= 1
        out[j], total = out[j] + fails, total + fails
    return total
