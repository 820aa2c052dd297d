"""A few numbers that a worker keeps current for its supervisor, in memory that they share."""

import ctypes
import mmap
import re
import sys
from contextlib import suppress
from pathlib import Path

import psutil


class Vitals(ctypes.Structure):
    _fields_ = (
        ("pid", ctypes.c_int64),
        ("deadline", ctypes.c_double),  # on time.monotonic(); the worker is killed when it passes
        ("warming", ctypes.c_bool),  # whether that deadline is the warm-up's
        ("resident", ctypes.c_int64),  # bytes held when the timed run began
    )

    @classmethod
    def create(cls, file: Path) -> "Vitals":
        file.write_bytes(bytes(ctypes.sizeof(cls)))
        return cls.attach(file)

    @classmethod
    def attach(cls, file: Path) -> "Vitals":
        with file.open("r+b") as opened:
            return cls.from_buffer(mmap.mmap(opened.fileno(), 0))


def reset_peak_memory(release: bool) -> int:
    """Returns the resident bytes. `release` first gives back what earlier runs freed, so reuse counts."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):  # a sandbox may hide the file, and musl has no trim
            if release:
                ctypes.CDLL(None).malloc_trim(0)
            Path("/proc/self/clear_refs").write_text("5")
    return _status("VmRSS") or int(psutil.Process().memory_info().rss)


def peak_memory() -> int | None:
    return _status("VmHWM")


def seconds_kept_waiting() -> float | None:
    """How long this process has been ready to run while other load held the cores."""
    with suppress(OSError):
        return int(Path("/proc/self/schedstat").read_text().split()[1]) / 1e9
    return None


def _status(name: str) -> int | None:
    with suppress(OSError):
        if found := re.search(rf"{name}:\s*(\d+) kB", Path("/proc/self/status").read_text()):
            return 1024 * int(found[1])
    return None
