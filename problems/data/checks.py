"""Refusals shared by the generator and the readers."""

from collections.abc import Iterable
from difflib import get_close_matches

import psutil

SHOWN_NAMES = 8


def require_memory(size: float, what: str, advice: str = "") -> None:
    """Refuse an allocation of `size` bytes that the machine cannot hold."""
    free = psutil.virtual_memory().available
    if size > free:
        raise ValueError(
            f"{what} needs {size / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is free{advice}"
        )


def listing(names: Iterable[object]) -> str:
    """The first few names, quoted, and a count of the rest."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - SHOWN_NAMES:,} more" if len(quoted) > SHOWN_NAMES else ""
    return ", ".join(quoted[:SHOWN_NAMES]) + rest


def unknown(kind: str, name: object, known: Iterable[str]) -> ValueError:
    """The error for a name that is not among `known`, with the nearest ones."""
    by_lower_case = {each.lower(): each for each in known}
    nearest = [by_lower_case[each] for each in get_close_matches(str(name).lower(), by_lower_case)]
    hint = f"nearest: {listing(nearest)}" if nearest else f"choose from {listing(by_lower_case.values())}"
    return ValueError(f"there is no {kind} {name!r}; {hint}")
