"""The harness's clock. It runs only inside a solver, and not while numba compiles or loads a kernel."""

import math
import sys
from collections.abc import Callable
from time import monotonic, perf_counter
from typing import Any, TypeVar

from numba.core import event

from .vitals import Vitals

Result = TypeVar("Result")


class SolverError(Exception):
    """The solver raised its `__cause__`. Any other exception in a worker is the harness's own."""


class Clock(event.Listener):
    """One per worker. While it runs, it keeps the deadline at which the supervisor kills the worker."""

    def __init__(self, vitals: Vitals) -> None:
        self.vitals = vitals
        self.elapsed = 0.0  # in this attempt
        self.compiling = 0.0  # in this worker's life
        self._depth, self._compile_began, self._was_warming = 0, 0.0, False
        self._allowance, self._warmup, self._warming, self._spare = math.inf, math.inf, False, math.inf
        event.register("numba:compiler_lock", self)

    def allow(self, seconds: float, warmup: float, warming: bool = False) -> None:
        """Set the hard limits: on an attempt, and on each compilation within it."""
        self._allowance, self._warmup, self._warming = seconds, warmup, warming
        self.restart()

    def restart(self) -> None:
        self.elapsed, self._spare = 0.0, self._allowance

    def time(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a solver's code on the clock."""
        vitals, compiling = self.vitals, self.compiling
        vitals.warming, vitals.deadline = self._warming, monotonic() + self._spare
        began = perf_counter()
        try:
            return function(*arguments)
        except BaseException as error:  # sys.exit() too
            raise SolverError from error
        finally:
            taken = perf_counter() - began - (self.compiling - compiling)
            self.elapsed += taken
            self._spare -= taken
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
