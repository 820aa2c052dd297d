"""Solve on a few blocks, look for KKT violators among the rest, and let the worst of them in.

A far λ is approached in steps. Along a path, several λ are solved together and checked together.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ..deadline import out_of_time
from ..interface import Iterate, Stretch
from ..start import starting_point
from .glm.reweighted import Reweighted
from .plan import ROUND_OVERHEAD, Plan
from .restricted import Restricted, Solutions
from .squares.least_squares import LeastSquares
from .watch import Watch

CONTINUATION = 0.24  # each step towards a far λ multiplies it by at least this
ROUGH_TOL = 1e-2  # for those steps
NEAR = 0.92  # a block scoring this share of λ is likely to enter
MARGIN = 2.0  # blocks admitted for each that is expected to violate
REACH = 0.6  # a batch of λ spans at most this ratio
BATCH_ENTRIES = 4_000_000  # and its residuals take at most 32 MB
SLACK = 1 + 1e-12  # a score this close to λ is rounding: a duplicate of an active column, say
SKETCH_SLACK = 1.02  # a sketch's score above this is taken for a violator; below, the exact one decides


class WorkingSet:
    """One run. `finish` yields a `Stretch` as λs are finished, and None after any other round."""

    def __init__(
        self, problem: Problem, plan: Plan, tol: float, start: tuple[Floats, Any] | None = None
    ) -> None:
        self.problem, self.tol, self.start = problem, tol, start
        direct = problem.fit.least_squares and not plan.linearise
        self.part: Restricted = (LeastSquares if direct else Reweighted)(problem, plan)
        self.watch: Watch | None = None

    def can_narrow(self, lams: Floats) -> bool:
        return bool(lams[-1] > 0) and self.part.whole_term.has_entries()

    def _starting_point(self) -> Floats | None:
        if self.start is None:
            return None
        coef, intercept = starting_point(self.problem, self.start)
        if isinstance(self.part, Reweighted):  # least squares on centred columns knows its intercept
            self.part.intercept = intercept
        return coef

    def begin_narrow(self) -> Watch:
        """Start from the unpenalised blocks and the warm start's."""
        term, coef = self.part.whole_term, self._starting_point()
        watch = self.watch = Watch(self.problem)
        p = self.problem.n_features
        self.few, self.rounds_here = int(max(10, 0.8 * math.sqrt(p) * len(watch.outside) / p)), 0
        self.pinned = term.free_blocks()  # never dropped
        wanted = self.pinned if coef is None else self.pinned | term.nonzero_blocks(coef)
        first = np.flatnonzero(wanted & watch.outside)
        if len(first):
            self.admit(first, coef)
        return watch

    def admit(self, blocks: Ints, coef: Floats | None = None) -> None:
        assert self.watch is not None
        if not len(blocks) + len(self.part.blocks):
            blocks = np.array([self.watch.last.scores.argmax()])
        if len(blocks):
            self.watch.outside[blocks] = False
            self.part.grow(blocks, coef)

    def finish(self, lams: Floats, narrow: bool | None = None) -> Iterator[Stretch | None]:
        part, done = self.part, 0
        if not (self.can_narrow(lams) and (part.worth_narrowing(lams) if narrow is None else narrow)):
            part.cover(self._starting_point())
            length = len(lams) if self.problem.n_features <= 1000 and narrow is None else 1
            for done in range(0, len(lams), length):
                part.lams_ahead = len(lams) - done
                yield self.stretch(part.solve(lams[done : done + length], self.tol))
            return
        watch = self.begin_narrow()
        depth = math.log(max(watch.last.lam / lams[-1], 1))
        watch.expect(1 if self.start is not None else 1.5 + depth * (2 if len(lams) > 9 else 1.1))
        if self.start is not None and len(part.blocks):
            watch.scan(lams[0], part.residuals(part.solve(lams[:1], max(self.tol, ROUGH_TOL)))[0])
        violators = np.empty(0, np.int64)
        while done < len(lams):
            if len(part.blocks) and out_of_time():
                here = Solutions(part.coef[None], part.intercept[None], np.array([np.nan]))
                yield from [self.stretch(here)] * (len(lams) - done)
                return
            part.lams_ahead, level = len(lams) - done, watch.last.lam
            far = lams[done] < self._continuation() * level
            batch = (
                self._step_towards(lams[done]) if far else lams[done : done + self._batch_length(lams[done:])]
            )
            crowded = self._prepare(batch[-1], violators)
            # While many blocks wait outside, precision inside would be wasted.
            tol = max(self.tol, ROUGH_TOL) if far or (crowded and len(batch) == 1) else self.tol
            solutions = part.solve(batch, tol)
            residuals = part.residuals(solutions)
            if far or (tol > self.tol and not solutions.gaps[0] <= self.tol):
                watch.scan(batch[0], residuals[0])
                violators = violators[:0]
                yield None
                continue
            passed, violators = self._check(batch, residuals, final=done + len(batch) == len(lams))
            yield self.stretch(solutions, passed) if passed else None
            done += passed

    def _continuation(self) -> float:
        """Near the rank, columns replace one another, and shorter steps foresee that better."""
        crowded = 4 * np.count_nonzero(self.part.coef) > self.problem.n_samples > 300
        return CONTINUATION**0.5 if crowded else CONTINUATION

    def _step_towards(self, lam: float) -> Floats:
        assert self.watch is not None
        level = self.watch.last.lam
        steps = math.ceil(math.log(lam / level) / math.log(self._continuation()))
        return np.array([level * (lam / level) ** (1 / steps)])

    def _batch_length(self, lams: Floats) -> int:
        """More λ at a time share a pass, but lose more work to an unforeseen violator."""
        assert self.watch is not None
        if len(lams) == 1 or not len(self.part.blocks):
            return min(len(lams), 2)
        check = self.watch.design.pass_cost * self.problem.fit.tasks + ROUND_OVERHEAD
        length = int(3 * math.sqrt(check / (self.part.solve_cost() + 1)))
        length = min(length, BATCH_ENTRIES // self.problem.null.residual.size)
        return max(1, min(length, int(np.count_nonzero(lams >= REACH * lams[0]))))

    def _prepare(self, lam: float, violators: Ints) -> bool:
        """Admit the blocks most likely to be non-zero at `lam`, and drop those that have fallen far behind.

        Returns whether so many came in as violators that more are likely to follow.
        """
        assert self.watch is not None
        watch, part = self.watch, self.part
        scores, quota = watch.forecast(lam), self._quota()
        self.rounds_here = 0 if lam < watch.last.lam else self.rounds_here + 1
        # After a few rounds at one λ nothing is dropped, which rules out a cycle.
        if self.rounds_here < 3 and len(part.blocks) > 1.3 * quota:
            kept = part.support() | (scores[part.blocks] > NEAR * lam) | self.pinned[part.blocks]
            if 0 < np.count_nonzero(kept) < 0.8 * len(kept):
                watch.outside[part.blocks[~kept]] = True
                part.keep(kept)
        watch.outside[violators] = False
        self.pinned[violators] = part.lams_ahead > 1
        expected = len(violators) + watch.count_above(scores, lam)
        room = min(quota, int(MARGIN * expected) + self.few // 4) - len(violators)
        self.admit(np.concatenate([violators, watch.top(scores, NEAR * lam, room)]))
        return expected > 2 + 0.15 * quota and part.lams_ahead == 1

    def _check(self, lams: Floats, residuals: Floats, final: bool) -> tuple[int, Ints]:
        """How many of the first `lams` have no violator outside, and the violators that must come in."""
        assert self.watch is not None
        watch, count = self.watch, len(lams)
        passed, violators = count, np.empty(0, np.int64)
        doubts = watch.doubts(lams, residuals) if final and watch.passes > 1 and not watch.sketch else None
        if doubts is None or not watch.cheaper_than_a_pass(doubts):
            watch.scan(lams[-1], residuals[-1])
            floor = (SKETCH_SLACK if watch.sketch else SLACK) * lams[-1]
            if len(violators := watch.top(watch.last.scores, floor, self._quota())):
                passed -= 1
            count -= bool(len(violators)) or not watch.sketch  # the scan has settled the last λ
            doubts = watch.doubts(lams[:count], residuals[:count]) if count else violators[:0]
        if len(doubts):
            ratios = watch.exact_scores(doubts, residuals[:count]) / lams[:count, None]
            if (failing := ratios.max(axis=1) > SLACK).any():
                worst = np.zeros(len(watch.outside))
                worst[doubts] = ratios.max(axis=0)
                passed = int(failing.argmax())
                violators = np.union1d(violators, watch.top(worst, 0.95, self._quota()))
        return passed, violators

    def _quota(self) -> int:
        """How many blocks may come in at once: a few, or enough to double the support."""
        active = int(np.count_nonzero(self.part.support()))
        if self.problem.term.smooth_dual:
            return self.few + active
        room = self.problem.null.residual.size - active  # a lasso's support is at most its rank
        return self.few + min(active, max(room, active // 4))

    def stretch(self, solutions: Solutions, count: int | None = None) -> Stretch:
        problem, columns = self.problem, self.part.columns if self.watch else None
        coefs = solutions.coefs[:count]
        intercepts = problem.intercepts(coefs, solutions.intercepts[:count], columns)
        coefs = coefs if problem.fit.matrix_valued else coefs[:, :, 0]
        return Stretch(coefs, intercepts, solutions.gaps[:count], columns)

    def iterate(self, epochs: float) -> Iterate:
        problem, part = self.problem, self.part
        coef = np.zeros((problem.n_features, problem.fit.tasks))
        coef[part.columns] = part.coef
        passes = self.watch.passes if self.watch else 1
        epochs += passes + part.work / max(problem.centred.design.entries, 1)
        return Iterate(*problem.from_centred(coef, part.intercept), epochs, len(part.columns))
