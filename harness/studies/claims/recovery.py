"""Support recovery against sample size and the irrepresentable condition."""

from typing import Any

from ...analysis import Analysis
from ...suite.model import Suite
from ..evidence import Plot, Verdict, entries, span, verdict

USUALLY = 0.8  # of the draws


def measure(analysis: Analysis, suite: Suite) -> tuple[Any, Plot]:
    points = analysis.points.merge(analysis.runs[["run", "problem"]], on="run")
    points = points.merge(analysis.results.problems[["problem", "true_support"]], on="problem")
    exact = (points["support"] == points["true_support"]) & (points["true_positives"] == points["support"])
    draws = entries(analysis).rename(columns={"family": "penalty"})
    draws["recovered"] = draws["problem"].isin(points.loc[exact, "problem"])
    draws["certified"] = draws["status"] == "converged"
    table = draws.groupby(["irrepresentable", "penalty", "n"], as_index=False).agg(
        draws=("problem", "size"), certified=("certified", "mean"), recovered=("recovered", "mean")
    )
    return table, Plot(table, "n", "recovered", panels="irrepresentable", lines="penalty", log="x")


def judge(table: Any) -> list[Verdict]:
    met, lasso = table["irrepresentable"] < 1, table["penalty"] == "lasso"
    fewest, most = table["n"] == table["n"].min(), table["n"] == table["n"].max()
    verdicts = []
    for claim, rows, recovers in (
        ("With few samples even a certified lasso misses the support", lasso & met & fewest, False),
        ("With many, the lasso finds it if the irrepresentable condition holds", lasso & met & most, True),
        ("If the condition fails, many samples do not help the lasso", lasso & ~met & most, False),
        ("MCP and SCAD find the support without the condition", ~lasso & ~met & most, True),
    ):
        own = table[rows]
        as_claimed = (own["recovered"] if recovers else 1 - own["recovered"]) >= USUALLY
        evidence = f"recovered in {span(100 * own['recovered'])}% of draws at n = {span(own['n'])}"
        verdicts.append(verdict(claim, as_claimed.where(own["certified"] == 1), evidence))
    return verdicts
