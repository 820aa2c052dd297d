"""One run: a traced pass of a solver that yields, or a climb of a restarted solver's tolerances."""

import inspect
import math
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import median_low
from time import perf_counter

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...solvers import Solver
from ..records import Outcome, Point, Sample
from .calls import Call, start_from
from .clock import Clock
from .journal import Journal
from .judge import Answer, InvalidAnswer, Judge
from .task import Task
from .trace import Trace

RETRIES = 2  # of an attempt during which something was compiled or imported
WORTH_RETRYING = 1.0  # seconds; a longer trace stands, less its compile time
LADDER_TIMEOUTS = 4  # a climb may take this many timeouts in all
SHORT_CALLS_SECONDS, MOST_SHORT_CALLS = 0.03, 25
SHOWN_COEFFICIENTS = 20


class Run:
    def __init__(
        self,
        task: Task,
        solver: Solver,
        clock: Clock,
        journal: Journal,
        judge: Judge,
        fresh: Callable[[], Problem],
    ) -> None:
        self.task, self.solver, self.clock, self.journal, self.judge = task, solver, clock, journal, judge
        self._fresh = fresh
        self._lams = task.lambda_max * np.array(task.lam_ratios)
        self._is_path = task.mode != "single"
        self._public = task.whole_call and solver.yields
        self._own_path = task.mode == "path" and solver.path_function is not None
        self._traced = solver.yields and not self._public and not self._own_path
        self._trusted = task.entrant.source.kind == "outside"
        self._supports: list[tuple[Ints, Floats]] = []  # along the latest path
        self._first_gap = math.inf
        self.timed_seconds = 0.0

    def warm_up(self) -> None:
        """Make the solver import and compile what it needs, on an easier case than the timed one."""
        easy = np.maximum(self._lams[:1], self.task.lambda_max / 2)
        if self._traced:
            trace = Trace(
                self.clock, self.judge, float(self._lams[0]), self.task.tolerances, self._keep_early
            )
            iterates = self.solver.iterates(self._fresh(), float(self._lams[0]), self.task.tol)
            trace.follow(iterates, math.inf, most_yields=2)
        else:
            lams = easy * [1, 0.9] if self._is_path else easy
            for _ in self._call(lams, self._ladder()[0]):
                pass
        self.journal.clear()

    def measure(self) -> Outcome:
        outcome = self._trace_afresh() if self._traced else self._climb()
        if self.task.first and self._supports:
            outcome.coefficients = _largest(self._supports)
        return outcome

    def _trace_afresh(self) -> Outcome:
        for _ in range(1 + RETRIES):
            self.journal.clear()
            self.clock.restart()
            loaded = self.clock.loaded()
            last = self._record_path(self._trace_path(), None) if self._is_path else self._trace_single()
            if loaded == self.clock.loaded() or self.clock.elapsed > WORTH_RETRYING:
                break
        self.timed_seconds = min(self.clock.elapsed, last.seconds)
        return self._verdict(last, out_of_time=self.clock.elapsed > self.task.limit)

    def _trace_single(self) -> Sample:
        def keep(sample: Sample) -> None:
            self._first_gap = self._first_gap if self.journal.steps else sample.gap
            self.journal.add(sample)

        return self._trace(self._fresh(), float(self._lams[0]), None, keep)[0]

    def _trace_path(self) -> Iterator[tuple[Sample, Answer]]:
        problem, previous, epochs = self._fresh(), None, 0.0
        for lam in self._lams:
            sample, answer = self._trace(problem, float(lam), previous, lambda _: None)
            # The solver may have run on past the iterate that passed; that is not its time.
            self.clock.elapsed = answer.seconds if sample.gap <= self.task.tol else self.clock.elapsed
            epochs += sample.epochs or 0.0
            yield sample._replace(epochs=epochs), answer
            if self.clock.elapsed > self.task.limit:
                return
            previous = answer if self.task.mode == "path" else None

    def _trace(
        self, problem: Problem, lam: float, previous: Answer | None, keep: Callable[[Sample], None]
    ) -> tuple[Sample, Answer]:
        trace = Trace(self.clock, self.judge, lam, self.task.tolerances, keep)
        start = start_from(previous) if previous else None
        trace.follow(self.solver.iterates(problem, lam, self.task.tol, start), self.task.limit)
        if trace.last is None:
            raise InvalidAnswer("the solver ended without yielding an answer")
        return trace.last

    def _keep_early(self, sample: Sample) -> None:
        """If the solver fails while warming up, this is all the curve that it gets."""
        if not self._is_path:
            self.journal.add(sample)

    def _ladder(self) -> tuple[float, ...]:
        if self.solver.yields:
            return self.task.tolerances  # it takes a gap
        takes_tol = self._own_path or "tol" in inspect.signature(self.solver.function).parameters
        return tuple(self.solver.tolerances if takes_tol else self.solver.tolerances[:1])

    def _climb(self) -> Outcome:
        task = self.task
        ladder = self._ladder()
        if task.rungs:  # a solver with chance in it may need to go further than it did the first time
            ladder = task.rungs + ladder[ladder.index(task.rungs[-1]) + 1 :]
        for rung in ladder:
            sample = self._rung(rung)
            self._first_gap = self._first_gap if self.journal.steps > 1 else sample.gap
            out_of_time = sample.seconds > task.limit or self.timed_seconds > LADDER_TIMEOUTS * task.timeout
            # A solver that takes a gap is timed at each tolerance, even if a looser call overshoots.
            if out_of_time or (sample.gap <= task.tol and not self.solver.yields):
                break
        return self._verdict(sample, out_of_time)

    def _rung(self, rung: float) -> Sample:
        for _ in range(1 + RETRIES):
            loaded, began = self.clock.loaded(), perf_counter()
            answers = self._answers(rung)
            if loaded == self.clock.loaded():
                break
        # One cold call says little about a short one: take the median of several.
        calls = [answers]
        while (
            self.task.whole_call
            and len(calls) < MOST_SHORT_CALLS
            and perf_counter() - began < SHORT_CALLS_SECONDS
        ):
            calls.append(self._answers(rung))
        typical = median_low(call[-1][0].seconds for call in calls)
        answers = next(call for call in calls if call[-1][0].seconds == typical)
        self.timed_seconds += sum(call[-1][0].seconds for call in calls)

        certified = self._certified(answers)
        if self._is_path:
            return self._record_path(certified, rung)
        sample = next(certified)[0]._replace(rung=rung)
        self.journal.add(sample)
        return sample

    def _answers(self, rung: float) -> list[tuple[Answer, Ints, tuple[int, ...]]]:
        """One call's answers, holding only their non-zeros, so that a long path stays small."""
        answers = []
        for answer in islice(self._call(self._lams, rung), len(self._lams)):
            places = np.flatnonzero(answer.coef)
            answers.append((answer._replace(coef=answer.coef.take(places)), places, answer.coef.shape))
            if (
                answer.seconds > self.task.limit
                and self.clock.elapsed > self.task.limit
                and not self._all_at_once
            ):
                break
        if not answers:
            raise InvalidAnswer("the path routine ended without yielding an answer")
        return answers

    @property
    def _all_at_once(self) -> bool:
        return self._public or (self._own_path and self._trusted)

    def _certified(
        self, answers: list[tuple[Answer, Ints, tuple[int, ...]]]
    ) -> Iterator[tuple[Sample, Answer]]:
        for lam, (packed, places, shape) in zip(self._lams, answers, strict=False):
            answer = packed._replace(coef=np.zeros(shape))
            answer.coef.put(places, packed.coef)
            yield self.judge.sample(float(lam), answer), answer

    def _call(self, lams: Floats, rung: float) -> Iterator[Answer]:
        self.clock.restart()
        call = Call(
            self.clock, self.solver, self._fresh(), lams, rung, self.task.mode == "path", self._trusted
        )
        if self._public:
            return (call.public_path if self._is_path else call.public_solve)(self.task.limit)
        return call.own_path() if self._own_path else call.each_lam()

    def _record_path(self, certified: Iterator[tuple[Sample, Answer]], rung: float | None) -> Sample:
        samples, self._supports = [], []
        for position, (sample, answer) in enumerate(certified):
            point = Point(
                self.journal.steps, position, self.task.lam_ratios[position], sample._replace(rung=rung)
            )
            self.journal.add(point)
            samples.append(sample)
            places = np.flatnonzero(answer.coef)
            self._supports.append((places, answer.coef.take(places)))
        gap = max(sample.gap for sample in samples) if len(samples) == len(self._lams) else math.inf
        kkt = max(sample.kkt for sample in samples)
        whole = samples[-1]._replace(gap=gap, kkt=kkt, primal=None, dual=None, rung=rung)
        self.journal.add(whole)
        return whole

    def _verdict(self, last: Sample, out_of_time: bool) -> Outcome:
        task = self.task
        if last.gap <= task.tol and last.seconds <= task.limit:
            return Outcome("converged")
        measure = "gap" if self.judge.problem.convex else "stationarity residual"
        if self._is_path and len(self._supports) < len(self._lams):
            reached = f"after {len(self._supports)} of {len(self._lams)} values of λ"
        else:
            reached = f"at a {measure} of {last.gap:.1e}"
            if self.journal.steps > 1 and last.gap >= self._first_gap:
                reached += "; it never improved on its first answer"
        if out_of_time:
            return Outcome("timeout", f"{task.out_of_time} {reached}")
        return Outcome("stopped", f"ended {reached}")


def _largest(supports: list[tuple[Ints, Floats]]) -> list[tuple[int, int, float]]:
    """The coefficients that grow largest along a path, at every λ."""
    peaks = np.zeros(1 + max(places.max(initial=0) for places, _ in supports))
    for places, values in supports:
        peaks[places] = np.maximum(peaks[places], np.abs(values))
    shown = np.argsort(-peaks, kind="stable")[: min(SHOWN_COEFFICIENTS, np.count_nonzero(peaks))]
    rows = []
    for position, (places, values) in enumerate(supports):
        among = np.isin(places, shown)
        found = dict(zip(places[among].tolist(), values[among].tolist(), strict=True))
        rows += [(position, feature, found.get(feature, 0.0)) for feature in shown.tolist()]
    return rows
