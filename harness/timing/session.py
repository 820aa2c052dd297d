"""A worker's life: it loads one source of solvers, then does run after run."""

import gc
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from ...problems import Problem
from ...solvers import Solver, Unsupported
from ..plugins import PACKAGE
from ..records import Outcome
from . import vitals as readings
from .clock import Clock, SolverError
from .journal import Journal
from .judge import InvalidAnswer, Judge
from .loading import Loaded
from .run import Run
from .shared_data import Shared
from .task import Source, Task
from .vitals import Vitals

GRACE = 0.5  # seconds past its limit for a solver to yield or return, before its worker is killed
ADAPTER_GRACE, ADAPTER_BYTES_A_SECOND = 3.0, 50e6  # an adapter also starts its peer and sends it X
SHOWN_FRAMES = 4


class Introduction(NamedTuple):
    """What a source holds."""

    parameters: dict[str, list[str]]  # of each solver, by its name
    code_hash: str


class Session:
    def __init__(self, folder: Path, source: Source) -> None:
        self._source = source
        self._clock = Clock(Vitals.attach(folder / "vitals"))
        self._journal = Journal(folder / "journal")
        self._loaded: Loaded | None = None
        self._data: tuple[Shared, Judge] | None = None
        self._warmed: set[tuple[Any, ...]] = set()

    def introduce(self, warmup: float) -> Introduction | Outcome:
        try:
            loaded = self._load(warmup)
        except SolverError as error:
            return _failure(error)
        return Introduction(
            {name: list(each.parameters) for name, each in loaded.solvers.items()}, loaded.code_hash
        )

    def run(self, task: Task) -> Outcome:
        """The outcome without its curve, which is in the journal."""
        self._journal.clear()
        try:
            return self._run(task)
        except SolverError as error:
            return _failure(error)
        except InvalidAnswer as error:
            return Outcome("invalid", str(error))

    def _run(self, task: Task) -> Outcome:
        clock, vitals = self._clock, self._clock.vitals
        solver = self._load(task.warmup).solver(task.entrant)
        shared, judge = self._open(task.data)
        clock.allow(task.warmup, task.warmup, warming=True)
        if reason := clock.time(lambda: solver.missing() or solver.refusal(self._fresh())):
            return Outcome("unsupported", str(reason))
        run = Run(task, solver, clock, self._journal, judge, self._fresh)
        if (kind := _kind(task, solver, judge.problem)) not in self._warmed:
            run.warm_up()
            self._warmed.add(kind)
            gc.freeze()  # or a collection on some solver's clock would walk all that was imported

        # Under a cut-off, waiting for a slow call can be cheaper than compiling again in a new worker.
        patience = min(max(task.limit, clock.compiling), task.timeout) + GRACE
        if self._source.kind == "outside":
            patience += ADAPTER_GRACE + shared.file.stat().st_size / ADAPTER_BYTES_A_SECOND
        clock.allow(patience, task.warmup)
        # With more threads, the certificate's own BLAS could not be told from the solver's.
        clock.charges_background = task.threads == 1 and not self._source.built_in
        vitals.resident = readings.reset_peak_memory(release=task.first)
        began, waited = perf_counter(), readings.seconds_kept_waiting()
        outcome = run.measure()
        if waited is not None:
            outcome.disturbance = ((readings.seconds_kept_waiting() or waited) - waited) / (
                perf_counter() - began
            )
        if peak := readings.peak_memory():
            outcome.peak_memory = max(peak - vitals.resident, 0)
        outcome.timed_seconds = run.timed_seconds
        return outcome

    def _load(self, warmup: float) -> Loaded:
        if self._loaded is None:
            self._clock.allow(warmup, warmup, warming=True)
            self._loaded = self._clock.time(Loaded, self._source)
        return self._loaded

    def _open(self, file: Path) -> tuple[Shared, Judge]:
        if self._data is None or self._data[0].file != file:
            self._data = None  # let go of the last problem first
            shared = Shared(file)
            self._data = shared, Judge(*shared.load())
        return self._data

    def _fresh(self) -> Problem:
        """The problem for one attempt, with nothing left on it or in the solver's module from the last."""
        assert self._data and self._loaded
        shared, judge = self._data
        self._loaded.amnesia.forget()
        problem: Problem = judge.problem.fresh() if self._source.built_in else shared.load()[0]
        return problem


@cache
def session(folder: Path, source: Source) -> Session:
    return Session(folder, source)


def _kind(task: Task, solver: Solver, problem: Problem) -> tuple[Any, ...]:
    """Runs of one kind usually need the same code. One that needs more is noticed, and done again."""
    model = problem.loss.name, problem.penalty.name, type(problem.X), len(problem.coef_shape)
    return solver.name, repr(solver.settings), task.mode, *model


def _failure(wrapper: SolverError) -> Outcome:
    error = wrapper.__cause__ or wrapper
    if isinstance(error, Unsupported):
        return Outcome("unsupported", str(error))
    plumbing = (str(PACKAGE / "harness"), str(PACKAGE / "solvers" / "interface.py"))
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(plumbing)
    ]
    headline = type(error).__name__
    with suppress(Exception):
        headline = f"{headline}: {error}"
    where = "".join(traceback.format_list(frames[-SHOWN_FRAMES:]))
    return Outcome("crashed" if isinstance(error, MemoryError) else "error", f"{headline}\n{where}".strip())
