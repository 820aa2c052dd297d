"""One run of a working-set solver: it chooses the part that solves, and has rounds played until each λ is done."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.designs import DenseDesign
from ...problems.designs.threads import threads_for
from ...problems.penalties import Separable
from ..deadline import out_of_time
from ..interface import Iterate, Stretch
from ..start import starting_point
from .glm.reweighted import Reweighted
from .lookout import Lookout, sketch_for
from .plan import ROUND_OVERHEAD, Plan
from .restricted import Restricted, Solutions
from .rounds import FULL, Rules, play
from .squares.compiled import CompiledPart, compiled_part, grow_compiled, play_compiled
from .squares.costs import compiled_rounds_pay
from .squares.least_squares import LeastSquares, can_be_exact
from .squares.whole import whole_of
from .watch import Watch, allow_for, level, watch_over

LONGEST_BATCH = 32  # λs that are solved and checked together
BATCH_ENTRIES = 4_000_000  # their residuals take at most 32 MB
FEW, FEW_COMPILED, FEWEST = 1.5, 0.55, 10  # blocks that may always come in: so many √p, or that many
DROPPING_ROUNDS = {True: 8, False: 3}  # for least squares, and for losses where a drop costs a Hessian
THREADS_FROM = 3  # with fewer, compiled rounds on one thread beat Python ones that share their products
NONE_WANTED = np.empty(0, bool)


class WorkingSet:
    """One run. `finish` yields a `Stretch` as λs are finished, and None after other rounds."""

    part: Restricted | CompiledPart
    coef: Floats | None
    intercept: Floats | None

    def __init__(
        self, problem: Problem, plan: Plan, tol: float, start: tuple[Floats, Any] | None = None
    ) -> None:
        self.problem, self.plan, self.tol = problem, plan, tol
        self.coef, self.intercept = (None, None) if start is None else starting_point(problem, start)
        self.direct = problem.fit.least_squares and not plan.linearise
        self.watch: Watch | None = None
        self.stint = ROUND_OVERHEAD  # entries that compiled rounds may scan between two yields

    def use_general_part(self) -> Restricted:
        part = self.part = (LeastSquares if self.direct else Reweighted)(self.problem, self.plan)
        if self.intercept is not None and not self.direct:  # least squares on centred columns knows its own
            part.intercept = self.intercept
        return part

    def can_narrow(self, lams: Floats) -> bool:
        return bool(lams[-1] > 0) and self.problem.term.has_entries()

    def finish(self, lams: Floats, narrow: bool | None = None) -> Iterator[Stretch | None]:
        problem, design, chosen = self.problem, self.problem.centred.design, narrow is None
        if type(design) is DenseDesign and self.direct and can_be_exact(problem, self.plan):
            narrow = compiled_rounds_pay(design, len(lams)) if chosen else narrow
            if narrow and self.can_narrow(lams) and threads_for(design.entries) < THREADS_FROM:
                return self._in_rounds(lams, compiled=True)
        part = self.use_general_part()
        if narrow is not False and self.can_narrow(lams) and (narrow or part.worth_narrowing(lams)):
            return self._in_rounds(lams, compiled=False)
        return self._all_at_once(part, lams, len(lams) if problem.n_features <= 1000 and chosen else 1)

    def _all_at_once(self, part: Restricted, lams: Floats, length: int) -> Iterator[Stretch]:
        part.cover(self.coef)
        for done in range(0, len(lams), length):
            part.lams_ahead = len(lams) - done
            yield self.stretch(part.solve(lams[done : done + length], self.tol))

    def begin_watch(self, batch: int) -> Watch:
        term = self.problem.term
        assert isinstance(term, Separable)
        self.watch = watch_over(
            self.problem, batch, NONE_WANTED if self.coef is None else term.nonzero_blocks(self.coef)
        )
        return self.watch

    def take_start(self, watch: Watch) -> None:
        """Put a warm start, whose blocks are waiting, into the part."""
        if self.coef is not None and (count := watch.state["waiting"]):
            self._take_in(watch.found[:count], self.coef)
            watch.state["waiting"], watch.state["stale"] = 0, True

    def _take_in(self, blocks: Ints, coef: Floats) -> None:
        if isinstance(self.part, CompiledPart):
            grow_compiled(self.part, blocks)
        else:
            self.part.grow(blocks)
        self.part.coef[:] = coef[self.part.columns]

    def _in_rounds(self, lams: Floats, compiled: bool) -> Iterator[Stretch | None]:
        problem, term, design, done = self.problem, self.problem.term, self.problem.centred.design, 0
        assert isinstance(term, Separable)
        entries, pass_cost, blocks = problem.null.residual.size, design.pass_cost, term.block_count()
        batch = max(min(len(lams), LONGEST_BATCH, BATCH_ENTRIES // entries), 1)
        few = max(FEWEST, int((FEW_COMPILED if compiled else FEW) * blocks / math.sqrt(problem.n_features)))
        check_cost, rank = (
            float(pass_cost * term.tasks + ROUND_OVERHEAD),
            2 * blocks if term.smooth_dual else entries,
        )
        rules = Rules(self.tol, few, rank, batch, DROPPING_ROUNDS[self.direct], check_cost, design.take_cost)
        watch = self.begin_watch(batch)
        depth = 0.0 if self.coef is not None else math.log(max(level(watch) / lams[-1], 1))
        if sketch := sketch_for(problem, 1.5 + depth * (2 if len(lams) > 9 else 1.1)):
            allow_for(watch, term, sketch.errors)
        if compiled:
            self.part = compiled_part(whole_of(problem, sketch), batch)
            if self.coef is not None and not self.part.has_room(watch.state["waiting"]):
                self.use_general_part()
        self.take_start(watch)
        while done < len(lams):
            part = self.part
            if isinstance(part, CompiledPart):
                passed = play_compiled(watch, part, rules, lams[done:], 1 + self.stint // design.entries)
            else:
                part.lookout, part.lams_ahead = Lookout(problem, sketch), len(lams) - done
                passed = play(watch, part, rules, lams[done:], 1)
            if passed == FULL:
                self._outgrow()
                continue
            yield self.stretch(part.attempted, passed) if passed else None
            done += passed
            if done < len(lams) and out_of_time():
                here = Solutions(part.coef[None], part.intercept[None], np.array([np.nan]))
                yield from [self.stretch(here)] * (len(lams) - done)
                return

    def _outgrow(self) -> None:
        """Go on with the part that has no limit of size."""
        blocks, coef, work = self.part.columns, self._whole_coef(), self.part.work
        self.use_general_part().work = work
        if len(blocks):
            self._take_in(blocks, coef)

    def stretch(self, solutions: Solutions, count: int | None = None) -> Stretch:
        problem, columns, coefs = self.problem, self.part.columns, solutions.coefs[:count]
        intercepts = problem.intercepts(coefs, solutions.intercepts, columns)
        coefs = coefs if problem.fit.matrix_valued else coefs[:, :, 0]
        return Stretch(coefs, intercepts, solutions.gaps[:count], columns if self.watch else None)

    def _whole_coef(self) -> Floats:
        coef = np.zeros((self.problem.n_features, self.problem.fit.tasks))
        coef[self.part.columns] = self.part.coef
        return coef

    def iterate(self, epochs: float) -> Iterate:
        problem, part = self.problem, self.part
        passes = self.watch.state["passes"] if self.watch else 1
        epochs += float(passes + part.work / max(problem.centred.design.entries, 1))
        return Iterate(*problem.from_centred(self._whole_coef(), part.intercept), epochs, len(part.coef))
