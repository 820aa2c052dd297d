"""One run of a working-set solver: it chooses the part that solves, and has rounds played until each λ is done."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.designs.threads import threads_for
from ..deadline import out_of_time
from ..interface import Iterate, Stretch
from ..start import starting_point
from .glm.reweighted import Reweighted
from .lookout import Lookout, sketch_for
from .plan import ROUND_OVERHEAD, Plan
from .restricted import Restricted, Solutions, depth
from .rounds import FULL, Rules, play, play_compiled
from .squares.compiled import CompiledLookout, CompiledPart, compiled_for, grow_compiled
from .squares.least_squares import LeastSquares
from .watch import Watch, watch_over

LONGEST_BATCH = 32  # λs that are solved and checked together
BATCH_ENTRIES = 4_000_000  # their residuals take at most 32 MB
SKETCH_COST = 1 / 8  # of a pass


class WorkingSet:
    """One run. `finish` yields a `Stretch` as λs are finished, and None after other rounds."""

    def __init__(
        self, problem: Problem, plan: Plan, tol: float, start: tuple[Floats, Any] | None = None
    ) -> None:
        self.problem, self.tol, self.start = problem, tol, start
        direct = problem.fit.least_squares and not plan.linearise
        self.general: Restricted = (LeastSquares if direct else Reweighted)(problem, plan)
        self.part: Restricted | CompiledPart = self.general
        self.watch: Watch | None = None

    def can_narrow(self, lams: Floats) -> bool:
        return bool(lams[-1] > 0) and self.general.whole_term.has_entries()

    def finish(self, lams: Floats, narrow: bool | None = None) -> Iterator[Stretch | None]:
        if self.can_narrow(lams) and (self.general.worth_narrowing(lams) if narrow is None else narrow):
            return self._in_rounds(lams)
        return self._all_at_once(lams, len(lams) if self.problem.n_features <= 1000 and narrow is None else 1)

    def _all_at_once(self, lams: Floats, length: int) -> Iterator[Stretch]:
        part = self.general
        part.cover(self._starting_point())
        for done in range(0, len(lams), length):
            part.lams_ahead = len(lams) - done
            yield self.stretch(part.solve(lams[done : done + length], self.tol))

    def _starting_point(self) -> Floats | None:
        if self.start is None:
            return None
        coef, intercept = starting_point(self.problem, self.start)
        if isinstance(self.part, Reweighted):  # least squares on centred columns knows its intercept
            self.part.intercept = intercept
        return coef

    def begin_narrow(self, scans: float = 0.0, batch: int = 1, compiled: bool = False) -> Watch:
        """Start from the unpenalised blocks and the warm start's, expecting so many scans."""
        problem, term, coef = self.problem, self.general.whole_term, self._starting_point()
        design, entries, sketch = (
            problem.centred.design,
            problem.null.residual.size,
            sketch_for(problem, scans),
        )
        self.sketch, batch = sketch, max(min(batch, LONGEST_BATCH, BATCH_ENTRIES // entries), 1)
        watch = self.watch = watch_over(problem, batch, sketch.errors if sketch else None)
        watch.state["passes"] += sketch is not None
        blocks = len(watch.outside)
        self.rules = Rules(
            self.tol,
            int(max(10, 0.8 * blocks / math.sqrt(problem.n_features))),
            2 * blocks if term.smooth_dual else entries,
            batch,
            float(design.pass_cost * problem.fit.tasks + ROUND_OVERHEAD),
            design.take_cost,
            SKETCH_COST if sketch else 1.0,
        )
        self.lookout: Lookout | CompiledLookout = Lookout(problem, term, sketch)
        wanted = watch.pinned if coef is None else watch.pinned | term.nonzero_blocks(coef)
        first = (wanted & watch.outside).nonzero()[0]
        watch.outside[first] = False
        if compiled:
            part, lookout = compiled_for(problem, sketch, batch)
            if part.has_room(len(first)):
                self.part, self.lookout = part, lookout
        if len(first):
            self._take_in(first, coef)
        return watch

    def _take_in(self, blocks: Ints, coef: Floats | None) -> None:
        if isinstance(self.part, CompiledPart):
            grow_compiled(self.part, blocks)
        else:
            self.part.grow(blocks)
        if coef is not None:
            self.part.coef[:] = coef[self.part.columns]

    def _in_rounds(self, lams: Floats) -> Iterator[Stretch | None]:
        problem, general, done = self.problem, self.general, 0
        pass_cost, warm = problem.centred.design.pass_cost, self.start is not None
        compiled = (
            isinstance(general, LeastSquares) and general.can_be_compiled and threads_for(pass_cost) == 1
        )
        scans = 1 if warm else 1.5 + depth(problem, lams) * (2 if len(lams) > 9 else 1.1)
        watch = self.begin_narrow(scans, len(lams), compiled)
        watch.state["stale"] = warm and len(self.part.coef) > 0
        while done < len(lams):
            part, general.lams_ahead = self.part, len(lams) - done
            if out_of_time() and len(part.coef):
                here = Solutions(part.coef[None], part.intercept[None], np.array([np.nan]))
                yield from [self.stretch(here)] * (len(lams) - done)
                return
            if isinstance(part, CompiledPart):
                rounds = 1 + int(ROUND_OVERHEAD / pass_cost)
                passed = play_compiled(watch, self.lookout, part, self.rules, lams[done:], rounds)
            else:
                passed = play(watch, self.lookout, part, self.rules, lams[done:], 1)
            if passed == FULL:
                self._outgrow()
                continue
            yield self.stretch(part.attempted, passed) if passed else None
            done += passed

    def _outgrow(self) -> None:
        """Go on with the part that has no limit of size."""
        blocks, coef, self.general.work = self.part.columns, self._whole_coef(), self.part.work
        self.part, self.lookout = self.general, Lookout(self.problem, self.general.whole_term, self.sketch)
        if len(blocks):
            self._take_in(blocks, coef)

    def stretch(self, solutions: Solutions, count: int | None = None) -> Stretch:
        problem, columns = self.problem, self.part.columns if self.watch else None
        coefs = solutions.coefs[:count]
        intercepts = problem.intercepts(coefs, solutions.intercepts[:count], columns)
        coefs = coefs if problem.fit.matrix_valued else coefs[:, :, 0]
        return Stretch(coefs, intercepts, solutions.gaps[:count], columns)

    def _whole_coef(self) -> Floats:
        coef = np.zeros((self.problem.n_features, self.problem.fit.tasks))
        coef[self.part.columns] = self.part.coef
        return coef

    def iterate(self, epochs: float) -> Iterate:
        problem, part = self.problem, self.part
        passes = self.watch.state["passes"] if self.watch else 1
        epochs += float(passes + part.work / max(problem.centred.design.entries, 1))
        return Iterate(*problem.from_centred(self._whole_coef(), part.intercept), epochs, len(part.coef))
