"""What warm starts, active sets and screening each save along a path."""

from typing import Any

from ...analysis import SPREAD, Analysis
from ...suite.model import Suite
from ..evidence import Plot, Verdict, beats, entries

# Each pair is one solver, with and without one technique.
PAIRS = {
    "Warm starts save time": ("warm", "cold"),
    "Safe screening saves time": ("safe screening", "warm"),
    "Active sets save time": ("active set", "full sweeps"),
    "Strong rules save more on top": ("strong rule", "active set"),
}


def measure(analysis: Analysis, suite: Suite) -> tuple[Any, Plot]:
    table = entries(analysis)
    typical = analysis.entries[["run", "problem", "solver"]].merge(table[["problem", "solver", "shape"]])
    points = analysis.points.merge(typical, on="run")
    plot = Plot(points, "lam_ratio", "seconds", panels="shape", log="xy")
    return table[["shape", "solver", "status", *SPREAD]], plot


def judge(table: Any) -> list[Verdict]:
    return [
        beats(claim, table, ["shape"], [using], [without], "seconds")
        for claim, (using, without) in PAIRS.items()
    ]
