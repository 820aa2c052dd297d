"""One supervised process: reused while it is healthy, and killed with its children when it is not."""

import math
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import mkdtemp
from time import monotonic
from typing import Any

import psutil
from loky.backend.context import LokyContext
from pebble import ProcessExpired, ProcessPool

from ..records import FAILURES, Outcome
from ..timing import entry
from ..timing.journal import replay
from ..timing.task import Source, Task
from ..timing.vitals import Vitals

POLL_SECONDS = 0.05
LONGEST_LOG, KEPT_OUTPUT, LONGEST_MESSAGE = 1 << 20, 1500, 4000


class Cancelled(Exception):
    """The race is being stopped, so the run in hand has no outcome."""


@dataclass(frozen=True)
class Conditions:
    """What all the workers of a host have in common."""

    scratch: Path
    lifeline: Connection  # reads end-of-file once the supervisor is gone
    stopping: threading.Event
    threads: int
    memory: float  # bytes
    warmup: float


class Worker:
    def __init__(self, source: Source, cores: Sequence[int], conditions: Conditions) -> None:
        self._source, self._cores, self._conditions = source, cores, conditions
        self._pool: ProcessPool | None = None
        self._output = b""
        self._held = self._held_by_children = 0

    def introduce(self) -> Any:
        """Load the source. Returns its `Introduction`, or an `Outcome` that says why not."""
        return self._request("introduce", self._conditions.warmup, "")

    def run(self, task: Task) -> Outcome:
        outcome: Outcome = self._request("run", task, task.out_of_time)
        replay(self._folder / "journal", outcome)
        if outcome.peak_memory is not None:
            outcome.peak_memory += self._held_by_children
        elif outcome.status != "unsupported":
            outcome.peak_memory = (
                max(self._held - self._vitals.resident, 0) if self._vitals.resident else self._held
            )
        return outcome

    def kill(self) -> None:
        if self._pool is not None:
            self._pool.stop()
            if self._vitals.pid:
                with suppress(ProcessLookupError, PermissionError):  # macOS refuses for a dead group
                    os.killpg(self._vitals.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        if self._pool is not None:
            self._pool.join()
            self._pool = None

    def _start(self) -> ProcessPool:
        conditions = self._conditions
        self._folder = Path(mkdtemp(dir=conditions.scratch))
        self._vitals = Vitals.create(self._folder / "vitals")
        for name in ("log", "journal"):
            (self._folder / name).touch()
        arguments = self._folder, conditions.scratch, conditions.lifeline, conditions.threads, self._cores
        # loky's processes do not import the main module, so a script needs no __main__ guard.
        # Asking for the context by name would give joblib's copy, which another thread may be importing.
        return ProcessPool(1, initializer=entry.start, initargs=arguments, context=LokyContext())

    def _request(self, request: str, argument: Any, out_of_time: str) -> Any:
        if self._conditions.stopping.is_set():
            raise Cancelled
        self._pool = self._pool or self._start()
        self._vitals.deadline, self._vitals.resident = math.inf, 0
        self._output, self._held, self._held_by_children = b"", 0, 0
        for name in ("log", "journal"):
            os.truncate(self._folder / name, 0)
        future = self._pool.schedule(entry.serve, (self._folder, self._source, request, argument))
        try:
            reply = self._watch(future, out_of_time) or future.result()
        except (ProcessExpired, BrokenExecutor) as death:
            if self._conditions.stopping.is_set():
                raise Cancelled from None
            reply = Outcome("crashed", _cause_of_death(getattr(death, "exitcode", None)))
        if isinstance(reply, Outcome) and reply.status in (*FAILURES, "timeout"):
            self._read_log()
            if reply.status == "crashed" or not future.done():
                self.close()
            output = self._output.decode(errors="replace").strip()
            reply.message = reply.message[:LONGEST_MESSAGE] + (
                f"\nIts last output:\n{output}" if output else ""
            )
        return reply

    def _watch(self, future: Future[Any], out_of_time: str) -> Outcome | None:
        """Wait for the reply; or end the worker and say why."""
        conditions, vitals = self._conditions, self._vitals
        while not wait([future], POLL_SECONDS).done:
            if conditions.stopping.is_set():
                raise Cancelled
            if (self._folder / "log").stat().st_size > LONGEST_LOG:
                self._read_log()
            self._weigh()
            if self._held > conditions.memory:
                verdict = Outcome("crashed", f"exceeded the memory cap of {conditions.memory / 1e9:.3g} GB")
            elif monotonic() > vitals.deadline:
                warmup = f"ran past the warm-up limit of {conditions.warmup:g} s"
                verdict = Outcome("timeout", f"{warmup if vitals.warming else out_of_time} and was killed")
            else:
                continue
            self.close()
            return verdict
        return None

    def _weigh(self) -> None:
        if self._vitals.pid:
            with suppress(psutil.Error):
                process = psutil.Process(self._vitals.pid)
                children = sum(child.memory_info().rss for child in process.children(recursive=True))
                self._held_by_children = max(self._held_by_children, children)
                self._held = max(self._held, process.memory_info().rss + children)

    def _read_log(self) -> None:
        """Keep the end of what the solver printed, and give the disk back."""
        with (self._folder / "log").open("r+b") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - KEPT_OUTPUT, 0))
            self._output = (self._output + log.read(KEPT_OUTPUT))[-KEPT_OUTPUT:]
            log.truncate(0)


def _cause_of_death(code: int | None) -> str:
    if code is None:
        return "the worker died"
    if code < 0:
        return f"the worker died of signal {-code} ({signal.strsignal(-code)})"
    return f"the worker exited with code {code}"
