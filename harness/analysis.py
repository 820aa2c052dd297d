"""From a store's samples to the tables that the terminal, summary.csv and the report all show."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .store import Results, read_results

CASE = ["problem", "mode", "lam_ratio"]
ENTRY = [*CASE, "solver"]
SPREAD = ["seconds", "seconds_min", "seconds_max"]
WORST_FIRST = ("crashed", "error", "invalid", "timeout", "stopped", "unsupported", "converged")
SUMMARY_COLUMNS = [
    *ENTRY,
    "status",
    "seconds",
    "gap",
    "measure",
    "seconds_min",
    "seconds_max",
    "ratio",
    "repeats",
    "suboptimality",
    "objective",
    "kkt",
    "epochs",
    "support",
    "true_positives",
    "peak_memory",
    "disturbance",
    "reused",
    "message",
]


@dataclass(frozen=True)
class Analysis:
    """One race. A case is a problem, mode and λ; an entry is one solver on one case, over its repeats."""

    results: Results
    extra_tolerances: tuple[float, ...] = ()  # beside the race's own

    @property
    def tol(self) -> float:
        return float(self.results.race["settings"]["tol"])

    @property
    def tolerances(self) -> list[float]:
        """Loosest first."""
        own = self.results.race["settings"].get("tolerances", ())
        return sorted({self.tol, *own, *self.extra_tolerances}, reverse=True)

    @cached_property
    def runs(self) -> Any:
        """A row per repeat, with its case and entry numbered in the race's order."""
        runs = self.results.runs
        return runs.assign(
            case=runs.groupby(CASE, sort=False).ngroup(), entry=runs.groupby(ENTRY, sort=False).ngroup()
        )

    @cached_property
    def curves(self) -> Any:
        """A row per sample, with its suboptimality against the best dual bound that any solver found."""
        about = ["run", "case", "entry", *ENTRY, "repeat", "convex", "restarted"]
        curves = self.results.samples.merge(self.runs[about], on="run")
        curves["suboptimality"] = _suboptimality(curves, ["case"])
        if len(self.points):
            by_sample = self.points.groupby(["entry", "run", "step"])
            paths = by_sample.agg(suboptimality=("suboptimality", "max"), primal=("primal", "last"))
            of_sample = curves[["entry", "run", "step"]].join(paths, on=["entry", "run", "step"])
            finished = (curves["mode"] != "single") & np.isfinite(curves["gap"])
            curves.loc[finished, paths.columns] = of_sample.loc[finished, paths.columns]
        return curves

    @cached_property
    def points(self) -> Any:
        """A row per λ of each sample of a path."""
        points = self.results.points.merge(self.runs[["run", "case", "entry", "convex"]], on="run")
        return points.assign(suboptimality=_suboptimality(points, ["case", "position"]))

    @cached_property
    def times(self) -> Any:
        """Seconds to each tolerance by each measure, infinite if never reached, and the ratio to the best.

        An entry is `tied` with the best if its fastest repeat was no slower than the best one's slowest.
        """
        entries = self.runs.drop_duplicates("entry")[["case", "entry", *ENTRY, "convex"]]
        tables = []
        for column in ("gap", "suboptimality"):
            judged = entries if column == "gap" else entries[entries["convex"]]
            for tolerance in self.tolerances:
                table = judged.join(self._time_to(self.curves[column] <= tolerance), on="entry")
                table[SPREAD] = table[SPREAD].astype(float).fillna(np.inf)
                table["ratio"] = (
                    table["seconds"] / table.groupby("case")["seconds"].transform("min")
                ).fillna(np.inf)
                slowest_of_best = table["seconds_max"].where(table["ratio"] == 1).groupby(table["case"])
                overlaps = table["seconds_min"] <= slowest_of_best.transform("max")
                runner_up = table.groupby("case")["seconds"].rank(method="first") > 1
                table["tied"] = overlaps & runner_up & np.isfinite(table["seconds"])
                tables.append(table.assign(measure=_measure(table, column), tolerance=tolerance))
        return pd.concat(tables, ignore_index=True)

    def _time_to(self, passes: Any) -> Any:
        first = self.curves.loc[passes, ["entry", "run", "repeat", "restarted", "rung", "seconds"]]
        first = first.drop_duplicates(["entry", "run"])
        # A traced repeat that never got there counts as infinitely slow.
        traced = self.runs.loc[~self.runs["restarted"], ["entry", "run"]].merge(first, how="left")
        # A restarted solver's first repeat finds the loosest rung that passes; later ones time it again.
        rungs = first.loc[first["restarted"] & (first["repeat"] == 0), ["entry", "rung"]]
        restarted = rungs.merge(self.curves.loc[passes, ["entry", "rung", "seconds"]])
        both = pd.concat([traced[["entry", "seconds"]], restarted[["entry", "seconds"]]])
        spread = both["seconds"].fillna(np.inf).groupby(both["entry"]).agg(["median", "min", "max"])
        return spread.set_axis(SPREAD, axis=1)

    @cached_property
    def entries(self) -> Any:
        """A row per entry. `run` is the repeat that stands for it: its worst, or else its median one."""
        by_entry = self.runs.groupby("entry")
        middle = by_entry["seconds"].transform("median")
        ordered = self.runs.assign(
            badness=self.runs["status"].map(WORST_FIRST.index),
            untypical=(self.runs["seconds"] - middle).abs().where(~self.runs["restarted"], 0),
        ).sort_values(["entry", "badness", "untypical", "repeat"])
        table = ordered.drop_duplicates("entry").set_index("entry").drop(columns=["badness", "untypical"])
        table["repeats"] = by_entry.size()
        table[["peak_memory", "disturbance"]] = by_entry[["peak_memory", "disturbance"]].max()
        table["reused"] = by_entry["reused"].all()
        table["measure"] = _measure(table, "gap")
        last = self.curves.drop_duplicates("run", keep="last").set_index("run")
        table["suboptimality"] = table["run"].map(last["suboptimality"])
        table["objective"] = table["run"].map(last["primal"])

        final = self.times[(self.times["tolerance"] == self.tol) & (self.times["measure"] != "suboptimality")]
        final = final.set_index("entry")[SPREAD].reindex(table.index)
        timed = (table["status"] == "converged") & np.isfinite(final["seconds"])
        for name in SPREAD:
            table[name] = final[name].where(timed, table["seconds"])
        won = table["seconds"].where(timed)
        return table.assign(ratio=won / won.groupby(table["case"]).transform("min")).reset_index()

    @property
    def summary(self) -> Any:
        """summary.csv. `seconds` is the median time to the tolerance, or else where the run ended."""
        whole = dict.fromkeys(["support", "true_positives", "peak_memory"], "Int64")
        return self.entries[SUMMARY_COLUMNS].astype(whole)


def _measure(table: Any, column: str) -> Any:
    return np.where(table["convex"], column, "stationarity")


def _suboptimality(table: Any, same_objective: list[str]) -> Any:
    best_bound = table.groupby(same_objective)["dual"].transform("max")
    relative = ((table["primal"] - best_bound) / table["scale"]).clip(lower=0)
    # The gap bounds it too, and stands in where the scale is zero.
    return np.fmin(relative, table["gap"].clip(lower=0)).where(table["convex"].astype(bool))


def verdicts(times: Any) -> Any:
    """The winner of each case that has one, from the rows of `Analysis.times` for one measure and tolerance.

    `lead` is the `rival`'s time ÷ the winner's, infinite if no other solver finished. A win is `tied` if
    some rival is within the noise, and `clear` if none is and the winner was `repeated`.
    """
    ranked = times[np.isfinite(times["seconds"])].sort_values(["case", "seconds"])
    first = ~ranked["case"].duplicated()
    table, rivals = ranked[first].set_index("case"), ranked[~first]
    closest = rivals.sort_values("tied", ascending=False, kind="stable").drop_duplicates("case")
    table["rival"] = closest.set_index("case")["solver"]
    table["lead"] = rivals.groupby("case")["ratio"].min().reindex(table.index, fill_value=np.inf)
    table["tied"] = table.index.isin(rivals.loc[rivals["tied"], "case"])
    table["repeated"] = table["seconds_max"] > table["seconds_min"]
    table["clear"] = ~table["tied"] & table["repeated"]
    return table[["solver", "rival", "lead", "tied", "repeated", "clear"]].reset_index()


def standings(times: Any) -> Any:
    """Rank the solvers over the rows of `Analysis.times` for one measure and tolerance.

    `ratio` is the geometric mean, over the cases that a solver finished, of its time ÷ the best time, and
    `lead` that of its leads where it won.
    """
    reached, won = np.isfinite(times["seconds"]), verdicts(times)
    facts = pd.DataFrame({"cases": 1, "reached": reached, "missed": ~reached})
    table = facts.groupby(times["solver"], sort=False).sum()
    wins = won.groupby("solver")["clear"].agg(["size", "sum"]).reindex(table.index, fill_value=0)
    table["wins"], table["clear"] = wins["size"], wins["sum"]
    table["ratio"], table["lead"] = _geometric_mean(times, "ratio"), _geometric_mean(won, "lead")
    table["worst"] = times["ratio"].where(reached).groupby(times["solver"]).max()
    return table.sort_values(["reached", "ratio"], ascending=[False, True]).reset_index()


def _geometric_mean(table: Any, column: str) -> Any:
    return np.exp(np.log(table[column].where(np.isfinite(table[column]))).groupby(table["solver"]).mean())


def analyse(directory: str | Path) -> Analysis:
    """The latest race in a results folder."""
    return Analysis(read_results(directory))


def summarize(results: Results) -> Any:
    """A row per problem, mode, λ and solver."""
    return Analysis(results).summary
