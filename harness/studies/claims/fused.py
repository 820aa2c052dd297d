"""Naive coordinate descent on the fused lasso."""

from typing import Any

import pandas as pd

from ...analysis import ENTRY, Analysis
from ...suite.model import Suite
from ..evidence import Plot, Verdict, entries, span, verdict

CASE = ["l1_ratio", "lam_ratio"]
FAR = 1e-4  # an excess objective that rounding and the tolerance cannot explain
STILL = 1e-6  # the share of its excess that a stuck run may still shed


def measure(analysis: Analysis, suite: Suite) -> tuple[Any, Plot]:
    curves = analysis.curves[analysis.curves["repeat"] == 0]
    # Against the best objective, not the dual bound: this much is proven to be left.
    excess = (curves["primal"] - curves.groupby("case")["primal"].transform("min")) / curves["scale"]
    by_entry = [curves[key] for key in ENTRY]
    early = curves["epochs"] <= curves.groupby(ENTRY)["epochs"].transform("max") / 2
    last, halfway = excess.groupby(by_entry).last(), excess.where(early).groupby(by_entry).last()
    table = entries(analysis).join(pd.DataFrame({"excess": last, "late_progress": halfway - last}), on=ENTRY)
    drawn = curves[curves["lam_ratio"] == curves["lam_ratio"].max()]
    plot = Plot(drawn, "epochs", "suboptimality", panels="problem", log="xy")
    return table[[*CASE, "solver", "status", "epochs", "gap", "excess", "late_progress"]], plot


def judge(table: Any) -> list[Verdict]:
    fused, naive = table["l1_ratio"] < 1, table["solver"] == "cyclic"
    runs = table[fused & naive]
    # A run that is still descending is only slow.
    stuck = (runs["excess"] > FAR) & (runs["late_progress"] <= STILL * runs["excess"])
    verdicts = [
        verdict(
            "Naive coordinate descent sticks on the fused lasso",
            stuck.where(runs["excess"].notna()),
            f"it ends {span(runs['excess'])} above the best relative objective",
        )
    ]
    for claim, rows in (
        ("It converges once the differences are not penalised", table[~fused & naive]),
        ("FISTA and ADMM solve the same fused problems", table[fused & ~naive]),
    ):
        verdicts.append(verdict(claim, rows["status"] == "converged", f"gaps of {span(rows['gap'])}"))
    return verdicts
