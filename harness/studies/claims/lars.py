"""Coordinate descent against LARS."""

from typing import Any

from ...analysis import SPREAD, Analysis
from ...suite.model import Suite
from ..evidence import Chart, Verdict, beats, entries

CASE = ["shape", "correlation"]
CLAIMS = {
    "Coordinate descent with glmnet's scheme is faster than LARS": ["naive", "covariance"],
    "scikit-learn's coordinate descent is faster than its LARS": ["sklearn"],
}


def measure(analysis: Analysis, suite: Suite) -> tuple[Any, Chart]:
    table = entries(analysis)[[*CASE, "solver", "status", *SPREAD]]
    return table, Chart(table, "correlation", "seconds", panels="shape")


def judge(table: Any) -> list[Verdict]:
    # A LARS that is missing or inexact is no evidence for its rivals.
    table = table[(table["solver"] != "lars") | table["status"].isin(["converged", "timeout"])]
    return [beats(claim, table, CASE, solvers, ["lars"], "seconds") for claim, solvers in CLAIMS.items()]
