"""The harness's clock. It runs only inside a solver, and not while numba compiles or loads a kernel."""

import math
import sys
from collections.abc import Callable
from time import monotonic, perf_counter, process_time, thread_time
from typing import Any, TypeVar

from numba.core import event

from .vitals import Vitals

Result = TypeVar("Result")
JITTER = 2e-5  # between two readings of the processor time


class SolverError(Exception):
    """The solver raised its `__cause__`. Any other exception in a worker is the harness's own."""


class Clock(event.Listener):
    """One per worker. While it runs, it keeps the deadline at which the supervisor kills the worker."""

    def __init__(self, vitals: Vitals) -> None:
        self.vitals = vitals
        self.elapsed = 0.0  # in this attempt
        self.compiling = 0.0  # in this worker's life
        self._depth, self._compile_began, self._was_warming = 0, 0.0, False
        self.charges_background = False  # for what the solver's other threads do during a pause
        self._allowance, self._warmup, self._warming, self._background = math.inf, math.inf, False, 0.0
        event.register("numba:compiler_lock", self)

    def allow(self, seconds: float, warmup: float, warming: bool = False) -> None:
        """Set the hard limits: on an attempt, and on each compilation within it."""
        self._allowance, self._warmup, self._warming = seconds, warmup, warming
        self.restart()

    def restart(self) -> None:
        self.elapsed, self._background = 0.0, _background_seconds()

    def time(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a solver's code on the clock."""
        vitals, compiling = self.vitals, self.compiling
        if self.charges_background and (unseen := _background_seconds() - self._background) > JITTER:
            self.elapsed += unseen
        vitals.warming, vitals.deadline = self._warming, monotonic() + self._allowance - self.elapsed
        began = perf_counter()
        try:
            return function(*arguments)
        except BaseException as error:  # sys.exit() too
            raise SolverError from error
        finally:
            self.elapsed += perf_counter() - began - (self.compiling - compiling)
            self._background = _background_seconds()
            vitals.deadline = math.inf

    def loaded(self) -> tuple[float, int]:
        """Changes whenever something is compiled or imported."""
        return self.compiling, len(sys.modules)

    def on_start(self, _: object) -> None:
        self._depth += 1
        if self._depth == 1:
            self._compile_began, self._was_warming = perf_counter(), self.vitals.warming
            if not self._was_warming:
                self.vitals.deadline += self._warmup
                self.vitals.warming = True

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            taken = perf_counter() - self._compile_began
            self.compiling += taken
            if not self._was_warming:
                self.vitals.deadline += taken - self._warmup
                self.vitals.warming = False


def _background_seconds() -> float:
    return process_time() - thread_time()
