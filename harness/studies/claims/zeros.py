"""Which methods give exact zeros."""

from typing import Any

from ...analysis import Analysis
from ...suite.model import Suite
from ..evidence import Plot, Verdict, entries, span, verdict


def measure(analysis: Analysis, suite: Suite) -> tuple[Any, Plot]:
    table = entries(analysis).rename(columns={"family": "model"})
    table["zeros"] = (table["p"] - table["support"]).astype(float)
    table["method"] = table["model"] + ", " + table["solver"]
    plot = Plot(table, "lam_ratio", "zeros", panels="shape", lines="method", log="x")
    return table[["model", "lam_ratio", "solver", "status", "suboptimality", "p", "zeros"]], plot


def judge(table: Any) -> list[Verdict]:
    lasso, subgradient = table["model"] == "lasso", table["solver"] == "subgradient"
    verdicts = []
    for claim, rows, expected in (
        ("Subgradient descent gives no exact zeros", lasso & subgradient, False),
        ("Ridge gives no exact zeros", table["model"] == "ridge", False),
        ("Soft-thresholding gives exact zeros", lasso & ~subgradient, True),
    ):
        zeros = table.loc[rows, "zeros"]
        evidence = f"{span(zeros)} of {span(table['p'])} coefficients are zero"
        verdicts.append(verdict(claim, ((zeros > 0) == expected).where(zeros.notna()), evidence))
    return verdicts
