"""Coordinate descent against LARS."""

from typing import Any

from ...analysis import ENTRY, SPREAD, Analysis
from ...suite.model import Suite
from ..evidence import Plot, Verdict, beats, entries

CASE = ["shape", "correlation"]
CLAIMS = {
    "Coordinate descent with glmnet's scheme is faster than LARS": ["naive", "covariance"],
    "scikit-learn's coordinate descent is faster than its LARS": ["sklearn"],
}


def measure(analysis: Analysis, suite: Suite) -> tuple[Any, Plot]:
    times = analysis.times.loc[analysis.times["measure"] == "gap", [*ENTRY, "tolerance", *SPREAD]]
    table = entries(analysis).drop(columns=SPREAD).merge(times, on=ENTRY)
    plot = Plot(table[table["tolerance"] == analysis.tol], "correlation", "seconds", panels="shape")
    return table[[*CASE, "solver", "status", "tolerance", *SPREAD]], plot


def judge(table: Any) -> list[Verdict]:
    # A LARS that is missing or inexact is no evidence for its rivals.
    table = table[(table["solver"] != "lars") | table["status"].isin(["converged", "timeout"])]
    return [
        beats(f"{claim}, to a gap of {tolerance:g}", rows, CASE, solvers, ["lars"], "seconds")
        for claim, solvers in CLAIMS.items()
        for tolerance, rows in table.groupby("tolerance")
    ]
