"""How many threads a product may use: as many as BLAS, so that one setting governs them all."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

WORTH_SHARING = 4_000_000  # entries


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def share(work: float, task: Callable[..., None], *arguments: Any) -> None:
    """Call `task(*arguments, part, parts)` for every part, each on a thread of its own."""
    parts = 1
    if work >= WORTH_SHARING:
        parts = min((library.num_threads for library in _blas().lib_controllers), default=1)
    if parts == 1:
        task(*arguments, 0, 1)
        return
    with ThreadPoolExecutor(parts) as pool:
        list(pool.map(lambda part: task(*arguments, part, parts), range(parts)))
