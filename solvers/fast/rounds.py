"""Solve on a few blocks, look for KKT violators among the rest, and let the worst of them in.

A far λ is approached in steps. Along a path, several λ are solved together and checked together.

`play` is compiled if its part, the problem on the working set, is a kernel type; otherwise it runs as Python.
`Restricted` shows what a part offers.
"""

import math
from typing import Any, NamedTuple

from ...problems.arrays import Floats, Ints, Mask
from ...problems.jit import either, kernel
from .watch import Watch, forecast, level, list_above, list_doubts, open_pass, stride_to, summon, summon_above

ROUGH_TOL = 1e-2  # for the steps towards a far λ
NEAR = 0.95  # a block scoring this share of λ is likely to enter
STAY = 0.92  # and one scoring this share is not dropped
MARGIN = 1.5  # blocks admitted for each that is expected to violate
REACH = 0.7  # a batch of λ spans at most this ratio
SLACK = 1 + 1e-12  # a score this close to λ is rounding: a duplicate of an active column, say
SKETCH_SLACK = 1.02  # a sketch's score above this is taken for a violator; below, the exact one decides
WORTH_PICKING = 0.6  # of a pass: doubtful blocks that cost more are left to a scan
DEAR = 3  # checks: a solve that costs more stops halfway, once, to look for violators
FULL = -1


class Rules(NamedTuple):
    tol: float
    few: int  # blocks that may always come in
    rank: int  # the largest that the support can be
    longest_batch: int
    dropping_rounds: int  # at one λ; after them nothing is dropped, which rules out a cycle
    check_cost: float  # of a round, apart from solving
    take_cost: float  # as in `Design`


def play(watch: Watch, part: Any, rules: Rules, lams: Floats, rounds: int) -> int:
    """Play up to so many rounds, until one finishes the first few `lams`. Says how many, or that the part is FULL."""
    state, lookout = watch.state, part.lookout
    for _ in range(rounds):
        count, batch, tol = 1, lams[:1], ROUGH_TOL
        if not state["stale"]:
            inside, support = part.census()
            solve_cost = part.solve_cost() if len(support) else 0.0
            count = _choose_batch(watch, rules, lams, part.step_ratio(), solve_cost)
            batch = lams[:count] if count else state["step"][:]
            dropping, crowded = _prepare(watch, rules, batch[-1], inside, support)
            if dropping:
                part.keep(support)
            if not part.has_room(state["waiting"]):
                return FULL
            admit_waiting(watch, part, len(inside))
            if count:
                tol = _tolerance(watch, rules, crowded, solve_cost) if len(lams) == 1 else rules.tol
        gap, residuals = part.attempt(batch, max(tol, rules.tol), lams[0])
        if count == 0 or state["stale"] or (tol > rules.tol and not gap <= rules.tol):
            scan(watch, lookout, batch[0], residuals[0])
        else:
            passed = _check(watch, lookout, rules, batch, residuals, part.census()[1], len(lams))
            if passed:
                return passed
    return 0


@kernel
def _choose_batch(watch: Watch, rules: Rules, lams: Floats, step_ratio: float, solve_cost: float) -> int:
    """How many of `lams` to solve next. None, if a step towards them comes first, which is left in the state.

    More λ at a time share a pass, but lose more work to an unforeseen violator.
    """
    last = level(watch)
    if lams[0] < step_ratio * last:
        steps = math.ceil(math.log(lams[0] / last) / math.log(step_ratio))
        watch.state["step"][0] = last * (lams[0] / last) ** (1 / steps)
        return 0
    longest = min(3 * math.sqrt(rules.check_cost / solve_cost) if solve_cost else 2.0, rules.longest_batch)
    count = 1
    while count + 1 <= min(longest, len(lams)) and lams[count] >= REACH * lams[0]:
        count += 1
    return count


@either
def _tolerance(watch: Watch, rules: Rules, crowded: bool, solve_cost: float) -> float:
    """For a round at a single λ. Precision inside is wasted while blocks outside may yet come in."""
    if crowded:
        return ROUGH_TOL
    if solve_cost < DEAR * rules.check_cost or watch.state["paused"]:
        return rules.tol
    watch.state["paused"] = True
    return math.sqrt(ROUGH_TOL * rules.tol)


@kernel
def _quota(rules: Rules, support: Mask) -> int:
    """How many blocks may come in at once: a few, or enough to double the support."""
    active = 0
    for nonzero in support:
        active += nonzero
    return rules.few + min(active, max(rules.rank - active, active // 4))


@kernel
def _prepare(watch: Watch, rules: Rules, lam: float, inside: Ints, support: Mask) -> tuple[bool, bool]:
    """Summon the blocks most likely to be non-zero at `lam`, and turn `support` into the mask of those to keep.

    Says whether to drop the others, and whether so many come in as violators that more are likely to follow.
    """
    state, quota, stride = watch.state, _quota(rules, support), stride_to(watch, lam)
    before, last, kept = watch.scores[state["before"]], watch.scores[state["last"]], 0
    state["rounds_here"] = 0 if lam < level(watch) else state["rounds_here"] + 1
    for q, block in enumerate(inside):
        support[q] |= (forecast(before, last, stride, block) > STAY * lam) | watch.pinned[block]
        kept += support[q]
    bloated = len(inside) > 1.3 * quota and 0 < kept < 0.8 * len(inside)
    dropping = bloated and state["rounds_here"] < rules.dropping_rounds
    for q in range(len(inside) if dropping else 0):
        watch.outside[inside[q]] = not support[q]
    violators = expected = state["waiting"]
    listed = list_above(watch, stride, NEAR * lam)
    for i in range(listed):
        expected += watch.marks[i] > lam
    summon(watch, listed, min(quota, int(MARGIN * expected) + rules.few // 4) - violators)
    return dropping, expected > 2 + 0.15 * quota


@either
def admit_waiting(watch: Watch, part: Any, inside: int) -> None:
    count = watch.state["waiting"]
    if count + inside == 0:  # a working set is never empty
        watch.found[0], count = watch.scores[watch.state["last"]].argmax(), 1
        watch.outside[watch.found[0]] = False
    if count:
        part.grow(watch.found[:count])
    watch.state["waiting"] = 0


@either
def scan(watch: Watch, lookout: Any, lam: float, residual: Floats) -> None:
    lookout.scan(residual, watch.scores[open_pass(watch, lam, residual)])


@either
def _check(
    watch: Watch, lookout: Any, rules: Rules, lams: Floats, residuals: Floats, support: Mask, ahead: int
) -> int:
    """How many of the first `lams` have no violator outside. The violators are left waiting."""
    passed = count = len(lams)
    quota, sketched, blocks = _quota(rules, support), watch.state["sketched"], len(watch.outside)
    floor, violated = (SKETCH_SLACK if sketched else SLACK) * lams[-1], False
    hopeful = count == ahead and watch.state["passes"] > 1 and not sketched
    doubts = list_doubts(watch, lams, residuals) if hopeful else blocks
    if doubts * rules.take_cost >= WORTH_PICKING * blocks:
        scan(watch, lookout, lams[-1], residuals[-1])
        violated = list_above(watch, 0.0, floor) > 0
        passed -= violated
        count -= violated or not sketched  # the scan has settled the last λ
        doubts = list_doubts(watch, lams[:count], residuals[:count]) if count else 0
    if doubts:
        scores = watch.marks[doubts : doubts * (count + 1)].reshape(doubts, count)
        lookout.exact_scores(watch.found[watch.state["waiting"] :][:doubts], residuals[:count], scores)
        passed = min(passed, _first_failure(watch, lams, scores, quota))
    if violated:
        summon_above(watch, floor, quota)
    if ahead > 1:
        _pin_waiting(watch)
    return passed


@kernel
def _first_failure(watch: Watch, lams: Floats, scores: Floats, quota: int) -> int:
    """`scores` has a row for each listed block. If one exceeds its λ, those that come near are summoned."""
    found, first, near = watch.found[watch.state["waiting"] :], len(lams), 0
    for j in range(len(scores)):
        worst = 0.0
        for i in range(scores.shape[1]):
            worst = max(worst, scores[j, i] / lams[i])
        for i in range(min(first, scores.shape[1]) - 1 if worst > SLACK else -1, -1, -1):
            first = i if scores[j, i] / lams[i] > SLACK else first
        found[near], watch.marks[near] = found[j], worst
        near += worst > NEAR
    summon(watch, near, quota * (first < len(lams)))
    watch.state["passes"] += min(len(scores) / len(watch.outside), 1.0)
    return first


@kernel
def _pin_waiting(watch: Watch) -> None:
    """Along a path, a block that has once been missed stays in."""
    for block in watch.found[: watch.state["waiting"]]:
        watch.pinned[block] = True
