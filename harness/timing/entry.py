"""The functions that the pool calls in a worker. Nothing numerical is imported until threads are pinned."""

import faulthandler
import io
import os
import subprocess
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from .task import Source
from .vitals import Vitals

THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR", "RAYON")
# Waits until the supervisor is gone, however it went, then ends the worker's whole process group.
# A thread could not: a solver that hangs in native code may hold the GIL.
REAPER = 'read _; rm -rf -- "$0"; kill -9 0'


def start(folder: Path, scratch: Path, lifeline: Connection, threads: int, cores: Sequence[int]) -> None:
    os.setsid()
    log = os.open(folder / "log", os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(log, stream)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    faulthandler.enable(all_threads=False)
    subprocess.Popen(["/bin/sh", "-c", REAPER, scratch], stdin=lifeline.fileno())
    Vitals.attach(folder / "vitals").pid = os.getpid()

    os.environ.update({f"{library}_NUM_THREADS": str(threads) for library in THREAD_VARIABLES})
    os.environ["VECLIB_MAXIMUM_THREADS"] = str(threads)
    if cores and sys.platform == "linux":
        os.sched_setaffinity(0, cores)


def serve(folder: Path, source: Source, request: str, argument: Any) -> Any:
    from .session import session

    return getattr(session(folder, source), request)(argument)
