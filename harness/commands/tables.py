"""Tables for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], right: int = 0, merge: int = 0) -> None:
    """The last `right` columns align right. The first `merge` are left blank while they repeat."""
    # A control character in a user's name must not reach the terminal.
    lines = [
        ["".join(c if c.isprintable() else "?" for c in str(cell)) for cell in row] for row in [header, *rows]
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    previous = None
    for line in [lines[0], ["-" * width for width in widths], *lines[1:]]:
        shown = [""] * merge + line[merge:] if line[:merge] == previous else line
        previous = line[:merge]
        cells = (
            cell.rjust(width) if place >= len(widths) - right else cell.ljust(width)
            for place, (cell, width) in enumerate(zip(shown, widths, strict=True))
        )
        print("  ".join(cells).rstrip())


def seconds_text(seconds: float) -> str:
    if seconds >= 0.9995:
        return f"{seconds:,.2f} s"
    return f"{seconds * 1e3:.3g} ms"


def case_name(row: Mapping[Any, Any]) -> str:
    return f"{row['lam_ratio']:g}" if row["mode"] == "single" else f"{row['mode']} to {row['lam_ratio']:g}"
