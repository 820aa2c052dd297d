"""Markdown tables of a peers race: `python -m gapbench.harness.peers.table RESULTS...`."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..analysis import Analysis, analyse
from ..markdown import pipe_table

OURS = "auto"
CASE = ["family", "problem", "λ/λmax"]


def peer_times(analysis: Analysis) -> Any:
    """A row per case, criterion and solver, each solver at its best settings. Unfinished is infinite.

    A problem named "family: problem" belongs to that family, and any other to the race's title.
    """
    times = analysis.times.join(analysis.entries.set_index("entry")["status"], on="entry")
    times = times[times["status"] != "unsupported"]
    family, _, problem = (part for _, part in times["problem"].str.rpartition(": ").items())
    times = times.assign(
        family=family.replace("", analysis.results.race["title"]),
        problem=problem,
        solver=times["solver"].str.partition("(")[0],
        measure=times["measure"].replace("stationarity", "gap"),
        **{"λ/λmax": times["lam_ratio"].map("{:g}".format).where(times["mode"] == "single", times["mode"])},
    )
    keys = [*CASE, "measure", "tolerance", "solver"]
    return times.groupby(keys, sort=False)["seconds"].min().reset_index()


def speedups(times: Any) -> Any:
    """The fastest peer's time ÷ ours: 0 if ours did not finish, NaN if it alone did."""
    keys = [*CASE, "measure", "tolerance"]
    is_ours = times["solver"] == OURS
    sides = times.assign(ours=times["seconds"].where(is_ours), peer=times["seconds"].mask(is_ours))
    best = sides.groupby(keys, sort=False)[["ours", "peer"]].min()
    ratio = (best["peer"] / best["ours"]).where(np.isfinite(best["peer"]))
    return ratio.where(np.isfinite(best["ours"]), 0.0).rename("ratio").reset_index()


def markdown(times: Any) -> str:
    ratios, tol = speedups(times), times["tolerance"].min()
    parts = [
        f"The fastest peer's time ÷ `{OURS}`'s: the geometric mean, with the worst case in brackets. "
        "For a non-convex family the gap is a stationarity residual.",
        _overview(ratios),
        f"Milliseconds to a gap of {tol:.0e}. The fastest peer is in bold. `>` was cut off or did not get "
        "there, and a blank cannot do the problem. A case that no peer finished counts in no mean.",
    ]
    for family, own in times[(times["measure"] == "gap") & (times["tolerance"] == tol)].groupby(
        "family", sort=False
    ):
        parts += [f"### {family}", _cases(own, ratios[ratios["family"] == family])]
    return "\n\n".join(parts) + "\n"


def _criteria(ratios: Any) -> list[tuple[str, Any]]:
    groups = ratios.sort_values(["measure", "tolerance"], kind="stable").groupby(["measure", "tolerance"])
    return [(f"{measure} {tolerance:.0e}", rows) for (measure, tolerance), rows in groups]


def _overview(ratios: Any) -> str:
    criteria = _criteria(ratios)
    rows = []
    for family, own in ratios.groupby("family", sort=False):
        cells = [
            _mean_and_worst(each.loc[each["family"] == family, "ratio"].dropna()) for _, each in criteria
        ]
        rows.append([family, str(len(own.drop_duplicates(CASE))), *cells])
    return _table(["Family", "Cases", *(title for title, _ in criteria)], rows)


def _mean_and_worst(ratios: Any) -> str:
    if ratios.empty:
        return ""
    mean = np.exp(np.log(ratios).mean()) if ratios.all() else 0.0
    return f"**{_number(mean)}** ({_number(ratios.min())})"


def _cases(times: Any, ratios: Any) -> str:
    peers = sorted(set(times["solver"]) - {OURS})
    criteria = [(title, rows.set_index(CASE)["ratio"]) for title, rows in _criteria(ratios)]
    rows, previous = [], None
    for case, entries in times.groupby(CASE, sort=False):
        seconds = entries.set_index("solver")["seconds"].reindex([*peers, OURS])
        cells = {name: _number(1e3 * value) for name, value in seconds.items()}
        if np.isfinite(seconds[peers].min()):
            fastest = seconds[peers].idxmin()
            cells[fastest] = f"**{cells[fastest]}**"
        _, problem, mode = case
        speeds = [_number(ratio.get(case, np.nan)) for _, ratio in criteria]
        rows.append(["" if problem == previous else problem, mode, *cells.values(), *speeds])
        previous = problem
    return _table(["Problem", "λ/λmax", *peers, OURS, *(f"× at {title}" for title, _ in criteria)], rows)


def _number(value: float) -> str:
    if not np.isfinite(value):
        return "" if np.isnan(value) else ">"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return pipe_table(header, ([cell.replace("|", r"\|") for cell in row] for row in rows))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", help="folders that `gapbench run` wrote")
    try:
        races = [analyse(folder) for folder in parser.parse_args(arguments).results]
    except ValueError as error:
        parser.error(str(error))
    print(markdown(pd.concat(map(peer_times, races), ignore_index=True)), end="")


if __name__ == "__main__":
    main()
