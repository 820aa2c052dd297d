"""The race: suites, the runner, the store, the analysis, the report and the command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import race

__all__ = ["race"]


def __getattr__(name: str) -> Any:
    # On demand, so that the command line starts without NumPy.
    if name != "race":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .api import race

    return race
