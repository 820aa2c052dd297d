"""Who wins, who ties, and by how much. Each function takes one measure and tolerance of `Analysis.times`."""

from typing import Any

import numpy as np
import pandas as pd

# Ratios of times below which nobody wins: a few repeats can fail to overlap by chance, and one shows nothing.
NOISE, NOISE_IF_TIMED_ONCE = 1.05, 1.2


def ranked(times: Any) -> Any:
    """With each time's `ratio` to its case's best. All that are within the noise of the best are `tied`."""
    reached, case = np.isfinite(times["seconds"]), times["case"]
    fastest = times["seconds"].groupby(case).transform("min")
    is_best = reached & (times["seconds"] == fastest)
    ratio = (times["seconds"] / fastest).mask(is_best, 1.0).where(reached, np.inf)
    slowest_of_best = times["seconds_max"].where(is_best).groupby(case).transform("max")
    repeats = np.minimum(times["repeats"], times["repeats"].where(is_best).groupby(case).transform("min"))
    close = reached & _within_noise(ratio, times["seconds_min"], slowest_of_best, repeats)
    return times.assign(ratio=ratio, tied=close & (close.groupby(case).transform("sum") > 1))


def _within_noise(ratio: Any, fastest_repeat: Any, slowest_of_best: Any, repeats: Any) -> Any:
    return (fastest_repeat <= slowest_of_best) | (ratio <= np.where(repeats > 1, NOISE, NOISE_IF_TIMED_ONCE))


def entered_by_all(times: Any) -> Any:
    """Which rows belong to a case that every solver was entered in."""
    return times.groupby("case")["solver"].transform("nunique") == times["solver"].nunique()


def _counted_ratios(times: Any) -> Any:
    """Times ÷ their case's best, on the cases that can be compared. A failure counts at its time limit."""
    best = times.groupby("case")["seconds"].transform("min")
    counted = times[["seconds", "seconds_min", "seconds_max"]].where(
        np.isfinite(times["seconds"]), np.maximum(times["time_limit"], best), axis=0
    )
    return counted.div(best, axis=0)[entered_by_all(times) & np.isfinite(best)]


def leads_over(times: Any, solver: str, rival: str) -> list[float]:
    """The rival's time ÷ the solver's, on each case that `standings` compares."""
    ratios = times.assign(counted=_counted_ratios(times)["seconds"])
    by_case = ratios.pivot(index="case", columns="solver", values="counted")
    return list((by_case[rival] / by_case[solver]).dropna())


def standings(times: Any) -> Any:
    """A row per solver, best first. `wins` are outright, and `ties` are shared.

    `ratio` is the geometric mean of a solver's time ÷ the best time, and `worst` the largest, over the same
    `compared` cases for all: those that every solver was entered in and some solver finished. A failure
    counts at its time limit, which makes both a lower `bound`. A solver is `level` with the first if their
    means are within the noise.
    """
    reached, solver = np.isfinite(times["seconds"]), times["solver"]
    wins = (times["ratio"] == 1) & ~times["tied"]
    facts = {"cases": 1, "reached": reached, "missed": ~reached, "wins": wins, "ties": times["tied"]}
    table = pd.DataFrame(facts).groupby(solver, sort=False).sum()

    ratios = _counted_ratios(times)
    shared, logs = times.index.isin(ratios.index), np.log(ratios).groupby(solver)
    means = np.exp(logs.mean()).reindex(table.index)
    table["compared"] = times.loc[shared, "case"].nunique()
    table["ratio"], table["worst"] = means["seconds"], np.exp(logs["seconds"].max())
    table["bound"] = (shared & ~reached).groupby(solver).any()
    table = table.sort_values(["ratio", "reached", "wins"], ascending=[True, False, False])

    means, first = means.loc[table.index], means.loc[table.index[0]]
    repeats = times["repeats"].where(reached).groupby(solver).min()
    close = _within_noise(
        means["seconds"] / first["seconds"],
        means["seconds_min"],
        first["seconds_max"],
        np.minimum(repeats[table.index], repeats[table.index[0]]),
    )
    always_tied = (table["ties"] == table["cases"]) & (table["cases"] == table["cases"].iloc[0])
    as_reliable = ~table["bound"] | table["bound"].iloc[0]
    table["level"] = (close & as_reliable) | (always_tied & always_tied.iloc[0])
    return table.reset_index()
