"""How many threads a product may use: as many as BLAS, so that one setting governs them all."""

from functools import cache
from typing import Any

WORTH_SHARING = 4_000_000  # entries


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def threads_for(work: float) -> int:
    if work < WORTH_SHARING:
        return 1
    return int(min((library.num_threads for library in _blas().lib_controllers), default=1))
