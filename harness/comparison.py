"""Has anything become slower? Two races, entry by entry, with the noise measured from their repeats."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from .analysis import ENTRY, WORST_FIRST
from .store import Results

FALSE_ALARMS = 0.01  # the chance of any, in a whole comparison
DRIFT = 0.045  # between two races, which the repeats within one cannot show
UNKNOWN_SPREAD = 0.1  # assumed where nothing was repeated
BORROWED = 4  # degrees of freedom that an entry takes from the typical spread of all entries
DISTURBED = 0.05  # the share of a run spent waiting for a core
MACHINE = ("host", "cpu", "cores", "system", "python", "blas", "threads")
REGRESSIONS = ("slower", "lost convergence")


def compare(old: Results, new: Results, threshold: float) -> Any:
    """A row per entry, with the ratio new ÷ old of its time, bounds on that ratio, and a verdict."""
    table = _entries(old).merge(_entries(new), on=ENTRY, how="outer", suffixes=("_old", "_new"), sort=False)
    same_data = table["data_old"] == table["data_new"]
    was, now = table["status_old"] == "converged", table["status_new"] == "converged"
    timed = was & now & same_data

    freedom = (table["count_old"] + table["count_new"] - 2).where(timed)
    squares = (table["squares_old"] + table["squares_new"]).where(timed)
    repeated = freedom > 0
    typical = (squares / freedom)[repeated].median() if repeated.any() else UNKNOWN_SPREAD**2
    variance = (squares + BORROWED * typical) / (freedom + BORROWED)
    error = np.sqrt(variance * (1 / table["count_old"] + 1 / table["count_new"]))
    level = 1 - FALSE_ALARMS / max(timed.sum(), 1)
    margin = np.hypot(stdtrit(freedom + BORROWED, level) * error, ndtri(level) * DRIFT)
    ratio = (table["seconds_new"] / table["seconds_old"]).where(timed)
    table = table.assign(ratio=ratio, low=ratio / np.exp(margin), high=ratio * np.exp(margin))

    # A run that only just made its timeout before may miss it now by chance.
    borderline = (table["status_new"] == "timeout") & (
        table["slowest_old"] * threshold > new.race["settings"]["timeout"]
    )
    verdicts = {
        "only in old": table["status_new"].isna(),
        "only in new": table["status_old"].isna(),
        "other data": ~same_data,
        "at the timeout": was & borderline,
        "lost convergence": was & ~now,
        "now converges": now & ~was,
        "never converged": ~now,
        "slower": (table["low"] > 1) & (ratio > threshold),
        "faster": (table["high"] < 1) & (ratio < 1 / threshold),
    }
    return table.assign(verdict=np.select(list(verdicts.values()), list(verdicts), "no change"))


def _entries(results: Results) -> Any:
    runs: Any = results.runs
    runs = runs.assign(badness=runs["status"].map(WORST_FIRST.index), calm=~(runs["disturbance"] > DISTURBED))
    worst = runs.sort_values("badness", kind="stable").drop_duplicates(ENTRY).set_index(ENTRY)["status"]
    # Disturbed repeats are left out, if that leaves any.
    runs = runs[runs["calm"] | ~runs.groupby(ENTRY)["calm"].transform("any")]
    runs = runs.assign(log=np.log(runs["seconds"].clip(lower=1e-9)))
    groups = runs.groupby(ENTRY, sort=False)
    table = pd.DataFrame(
        {
            "seconds": np.exp(groups["log"].mean()),
            "slowest": groups["seconds"].max(),
            "count": groups.size(),
            "squares": groups["log"].var(ddof=0) * groups.size(),
        }
    )
    table = table.join(worst).reset_index()
    problems = results.problems.set_index("problem")
    return table.assign(
        data=table["problem"].map(problems["data_hash"] + problems["loss"] + problems["penalty"])
    )


def caveats(old: Results, new: Results) -> list[str]:
    """Reasons, other than the solvers' code, for which times may differ."""
    sentences = []
    for subject, before, after in (
        ("the machines differ", _facts(old, MACHINE), _facts(new, MACHINE)),
        ("the libraries differ", _facts(old, ("libraries", "peers")), _facts(new, ("libraries", "peers"))),
        ("the settings differ", old.race["settings"], new.race["settings"]),
    ):
        if names := [name for name in before if before[name] != after.get(name)]:
            sentences.append(f"{subject}: " + "; ".join(f"{n} {before[n]} → {after.get(n)}" for n in names))
    for name, results in (("old", old), ("new", new)):
        runs = results.runs
        if disturbed := int((runs["disturbance"] > DISTURBED).sum()):
            sentences.append(f"{disturbed} of the {len(runs)} {name} runs were disturbed by other load")
        if results.race["finished"] is None:
            sentences.append(f"the {name} race did not finish")
        if results.race["settings"]["repeats"] < 3:
            sentences.append(f"the {name} race has fewer than 3 repeats, so only large changes can show")
    return sentences


def _facts(results: Results, names: tuple[str, ...]) -> dict[str, str]:
    """Each fact's values over all the hosts of a race."""
    found: dict[str, set[str]] = {}
    for environment in results.problems["environment"]:
        for name in names:
            value = environment.get(name)
            for key, each in value.items() if isinstance(value, dict) else [(name, value)]:
                found.setdefault(key, set()).add(str(each))
    return {name: " and ".join(sorted(values)) for name, values in found.items()}
