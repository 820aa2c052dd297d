"""Racing the solvers on one case: interleaved repeats, reuse of stored runs, and the cut-off."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from ..records import Description, Entry, Outcome, Sample
from ..suite.model import Case
from ..suite.settings import Settings
from ..timing.task import Entrant, Task
from .host import Lane
from .staging import Staged

# An error or a crash may have come from outside the solver, so it is tried again.
REUSABLE = ("converged", "timeout", "stopped", "invalid")
SHORTEST_CUTOFF = 0.05


class Ledger(Protocol):
    """Where runs are kept: the store, or the way to it from a cluster."""

    def describe(self, description: Description) -> None: ...
    def recall(self, key: str) -> Outcome | None: ...
    def record(self, entry: Entry, key: str, outcome: Outcome | None) -> None: ...


@dataclass
class Heat:
    """One problem at one λ, or along one path."""

    staged: Staged
    case: Case
    place: int
    entrants: Sequence[Entrant]
    excused: Mapping[str, Outcome]  # by label: solvers that are missing or could not be imported
    settings: Settings

    def run(self, lane: Lane, ledger: Ledger) -> None:
        firsts: dict[int, Outcome] = {}
        for place in range(len(self.entrants)):
            firsts[place] = self._run(place, 0, None, self._limit(firsts), lane, ledger)
        rungs = {
            place: _passing_rungs(first, firsts.values(), self.settings.tolerances)
            for place, first in firsts.items()
            if first.status == "converged"
        }
        for repeat in range(1, self.settings.repeats):
            for place in rungs:
                self._run(place, repeat, rungs[place], self.settings.timeout, lane, ledger)

    def _limit(self, firsts: Mapping[int, Outcome]) -> float:
        finished = [
            outcome.samples[-1].seconds
            for place, outcome in firsts.items()
            if outcome.status == "converged" and self.entrants[place].source.kind == "outside"
        ]
        cutoff = (self.settings.cutoff or math.inf) * min(finished, default=math.inf)
        return min(self.settings.timeout, max(cutoff, SHORTEST_CUTOFF))

    def _run(
        self,
        place: int,
        repeat: int,
        rungs: tuple[float, ...] | None,
        limit: float,
        lane: Lane,
        ledger: Ledger,
    ) -> Outcome:
        entrant, settings, description = self.entrants[place], self.settings, self.staged.description
        outside = entrant.source.kind == "outside"
        mode, ratios = self.case
        entry = Entry(
            description.problem, mode, ratios[-1], entrant.label, repeat, outside, self.place, place
        )
        key = self._key(entrant, repeat, rungs)
        stored = ledger.recall(key)
        if stored and stored.status in REUSABLE and entrant.label not in self.excused:
            ledger.record(entry, key, None)
            return stored
        task = Task(
            entrant=entrant,
            data=self.staged.file,
            mode=mode,
            lam_ratios=ratios,
            lambda_max=description.lambda_max,
            tolerances=settings.tolerances,
            whole_call=settings.timing == "call",
            limit=limit,
            timeout=settings.timeout,
            warmup=settings.warmup,
            threads=settings.threads,
            first=repeat == 0,
            rungs=rungs,
        )
        outcome = self.excused.get(entrant.label) or lane[entrant.source].run(task)
        ledger.record(entry, key, outcome)
        return outcome

    def _key(self, entrant: Entrant, repeat: int, rungs: tuple[float, ...] | None) -> str:
        """All that a stored run must have in common with this one to stand for it."""
        environment = self.staged.description.environment
        machine = {name: value for name, value in environment.items() if name not in ("commit", "peers")}
        version = environment["peers"].get(entrant.name)
        solver = entrant.label, entrant.name, sorted(entrant.settings.items()), entrant.code_hash, version
        # A cut-off depends on who else is racing.
        rivals = [each.label for each in self.entrants] if self.settings.cutoff else None
        facts = self.staged.identity, self.case, solver, replace(self.settings, repeats=1), machine, rivals
        return hashlib.sha256(repr((facts, repeat, rungs)).encode()).hexdigest()


def _passing_rungs(
    first: Outcome, rivals: Iterable[Outcome], tolerances: Sequence[float]
) -> tuple[float, ...] | None:
    """The loosest rung that passed each tolerance, by gap and by suboptimality; None for a traced solver."""
    if first.samples[-1].rung is None:
        return None
    best_duals: dict[int, float] = {}
    for rival in rivals:
        for _, position, sample in _by_lam(rival):
            best_duals[position] = max(best_duals.get(position, -math.inf), _dual(sample))
    suboptimalities = [-math.inf] * len(first.samples)
    for step, position, sample in _by_lam(first):
        assert sample.primal is not None and sample.scale is not None
        suboptimalities[step] = max(
            suboptimalities[step], (sample.primal - best_duals[position]) / sample.scale
        )
    steps = {len(first.samples) - 1}
    for values in ([sample.gap for sample in first.samples], suboptimalities):
        for tolerance in tolerances:
            steps.update([step for step, value in enumerate(values) if value <= tolerance][:1])
    return tuple(first.samples[step].rung or 0.0 for step in sorted(steps))


def _by_lam(outcome: Outcome) -> list[tuple[int, int, Sample]]:
    if outcome.points:
        return [(point.step, point.position, point.sample) for point in outcome.points]
    return [(step, 0, sample) for step, sample in enumerate(outcome.samples)]


def _dual(sample: Sample) -> float:
    return -math.inf if sample.dual is None else sample.dual
