"""`gapbench compare`."""

import math
from argparse import Namespace
from typing import Any

from ..comparison import REGRESSIONS, caveats, compare
from ..store import read_results
from .tables import case_name, print_table, seconds_text


def main(arguments: Namespace) -> int:
    if not arguments.threshold >= 1:
        raise ValueError(f"--threshold is a ratio of at least 1, not {arguments.threshold}")
    old, new = read_results(arguments.old), read_results(arguments.new)
    table = compare(old, new, arguments.threshold)
    rows = []
    for row in table.to_dict("records"):
        ratio = (
            ("", "")
            if math.isnan(row["ratio"])
            else (f"{row['ratio']:.2f}", f"{row['low']:.2f} – {row['high']:.2f}")
        )
        rows.append(
            (
                row["problem"],
                case_name(row),
                row["solver"],
                row["verdict"],
                _time(row, "old"),
                _time(row, "new"),
                *ratio,
            )
        )
    print_table(
        ("problem", "λ/λmax", "solver", "verdict", "old", "new", "new/old", "within"), rows, right=4, merge=2
    )
    print()
    for caveat in caveats(old, new):
        print(f"note: {caveat}")
    if table["verdict"].isin(("only in old", "only in new", "other data")).all():
        raise ValueError("the two races have no case in common")
    regressions = int(table["verdict"].isin(REGRESSIONS).sum())
    print(f"{regressions} regression(s) in {len(table)} case(s)")
    return int(regressions > 0)


def _time(row: dict[str, Any], side: str) -> str:
    status = row[f"status_{side}"]
    return (
        seconds_text(row[f"seconds_{side}"])
        if status == "converged"
        else status
        if isinstance(status, str)
        else ""
    )
