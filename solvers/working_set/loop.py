"""The working-set loop: screen, solve the subproblem, check the KKT conditions outside it.

A block's score is the λ below which it would leave zero, so a block outside the working set violates the KKT
conditions if it scores more than λ. A solution of the subproblem with no such block solves the whole problem.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...problems.arrays import Floats
from .. import policy
from ..deadline import out_of_time
from ..interface import Stretch
from ..stopping import Target
from .screening import Screening, highest
from .subproblem import NO_BLOCKS, Solutions, Subproblem


class WorkingSet:
    def __init__(self, subproblem: Subproblem, screening: Screening, target: Target) -> None:
        problem, blocks = subproblem.problem, len(screening.outside)
        self.subproblem, self.screening, self.target = subproblem, screening, target
        self.violators = NO_BLOCKS  # found by the last check, and admitted by the next round
        self.few = policy.few_blocks(blocks, problem.n_features, subproblem.by_active_set)  # the least quota
        # A support has at most one block for each entry of the residual, unless there is a ridge.
        self.rank = 2 * blocks if problem.term.smooth_dual else problem.null.residual.size
        self.rounds_at_this_lam = 0  # dropping stops after a few; the set then only grows, so the loop ends

    def rounds(self, lams: Floats) -> Iterator[Stretch | None]:
        """Solve at each of `lams`, which fall. Yields after each round: the answers that it finished, if any."""
        subproblem, screening = self.subproblem, self.screening
        while len(lams):
            subproblem.lams_ahead, support = len(lams), int(np.count_nonzero(subproblem.support()))
            quota = policy.quota(self.few, support, len(subproblem.blocks), self.rank)
            batch = self._next_batch(lams, support)

            # Screen: let in the blocks that are likely to be non-zero, and drop those that are far from it.
            expected = self._screen(batch[-1], quota, more_lams=len(lams) > 1)

            # Solve the subproblem. Precision is wasted on the way to a far λ, and while more blocks will come in.
            on_the_way = batch[0] > lams[0]
            rough = on_the_way or (len(lams) == 1 and policy.more_will_follow(expected, quota))
            tol = subproblem.final_tol
            solutions = subproblem.solve(batch, max(policy.ROUGH_TOL, tol) if rough else tol, goal=lams[0])
            enough = self.target.at(solutions.objective)
            if len(lams) == 1:  # foresee the answer's objective, which falls at most in proportion to λ
                subproblem.final_tol = self.target.at(
                    policy.FALL * solutions.objective * (lams[0] / batch[0])
                )

            # Check the KKT conditions outside. A solution short of its target is only scanned, to guide the next round.
            if on_the_way or ((rough or tol > enough) and not solutions.gaps[0] <= enough):
                screening.scan(batch[0], solutions)
                passed = 0
            else:
                passed, self.violators = screening.check(
                    batch, solutions, quota, last=len(batch) == len(lams)
                )

            yield subproblem.stretch(solutions, passed) if passed else None
            lams = lams[passed:]
            if len(lams) and out_of_time():  # the current point stands for the rest, with no gap claimed
                here = Solutions(subproblem.coef[None], subproblem.intercept[None], np.array([np.nan]))
                yield from [subproblem.stretch(here, 1)] * len(lams)
                return

    def _next_batch(self, lams: Floats, support: int) -> Floats:
        """The first few of `lams` or, if they are far below the last scan, one λ on the way to them."""
        subproblem, screening, last = self.subproblem, self.screening, self.screening.lam
        if screening.by_gram_rows:  # a check is then nearly free, and only admitting blocks costs
            return lams[: policy.LONGEST_BATCH]
        ratio = policy.step_ratio(
            subproblem.problem, support, len(screening.outside), subproblem.by_active_set
        )
        if lams[0] < ratio * last:
            steps = math.ceil(math.log(lams[0] / last) / math.log(ratio))
            return np.array([last * (lams[0] / last) ** (1 / steps)])
        if len(lams) == 1:
            return lams
        rows, solve_cost = subproblem.problem.null.residual.size, subproblem.solve_cost() if support else 0.0
        return lams[: policy.batch_length(lams, rows, screening.check_cost, solve_cost)]

    def _screen(self, lam: float, quota: int, more_lams: bool) -> int:
        """Update the working set for `lam`. Returns how many violators there are expected to be."""
        screening, violators = self.screening, self.violators
        self.rounds_at_this_lam = 0 if lam < screening.lam else self.rounds_at_this_lam + 1
        self.violators, screening.outside[violators] = NO_BLOCKS, False
        if more_lams:  # a block that has once been missed would be again, so it is never dropped
            screening.pinned[violators] = True
        if screening.by_gram_rows:  # each admission costs a pass, so nothing comes in on a prediction
            screening.admit(violators)
            return 0
        candidates, scores = screening.predicted_above(policy.NEAR * lam, lam)
        violating = len(violators) + int(np.count_nonzero(scores > lam))
        likely = highest(candidates, scores, policy.admissions(violating, self.few, quota) - len(violators))
        size = len(self.subproblem.blocks) + len(violators) + len(likely)
        is_nearly_whole = size > policy.NEARLY_WHOLE * len(screening.outside)
        if is_nearly_whole and not (more_lams or self.subproblem.by_active_set):
            screening.admit(np.concatenate([violators, screening.outside.nonzero()[0]]))
            return 0
        self._drop(lam, quota)
        screening.admit(np.concatenate([violators, likely]))
        return violating

    def _drop(self, lam: float, quota: int) -> None:
        subproblem, screening, blocks = self.subproblem, self.screening, self.subproblem.blocks
        may_drop = self.rounds_at_this_lam < policy.dropping_rounds(subproblem.problem)
        if may_drop and len(blocks) > policy.DROP_FROM * quota:
            near = screening.predicted(blocks, lam) > policy.STAY * lam
            kept = subproblem.support() | screening.pinned[blocks] | near
            if 0 < np.count_nonzero(kept) < policy.DROP_TO * len(blocks):
                screening.outside[blocks] = ~kept
                subproblem.keep(kept)
