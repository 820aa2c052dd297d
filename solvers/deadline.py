"""The time limit of the current `solve`, which inner loops consult without having it passed down."""

import math
import time
from contextvars import ContextVar

_DEADLINE = ContextVar("deadline", default=math.inf)


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def __enter__(self) -> None:
        self.token = _DEADLINE.set(time.perf_counter() + self.seconds)

    def __exit__(self, *_: object) -> None:
        _DEADLINE.reset(self.token)


def out_of_time() -> bool:
    return time.perf_counter() > _DEADLINE.get()
