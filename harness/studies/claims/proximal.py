"""Coordinate descent against proximal gradient, and the 1/k and 1/k² bounds."""

from typing import Any

import pandas as pd

from ....problems import Problem
from ....solvers import solve
from ....solvers.textbook.proximal import ProximalGradient
from ...analysis import ENTRY, SPREAD, Analysis
from ...suite.building import build
from ...suite.model import Suite
from ..evidence import Plot, Verdict, beats, entries, span, verdict

CASE = ["problem", "lam_ratio"]
SHARE = "excess ÷ bound"
# Beck and Teboulle's bounds on F(β_k) − F*, in units of L‖β_0 − β*‖².
BOUNDS = {"ista": lambda k: 1 / (2 * k), "fista": lambda k: 2 / (k + 1) ** 2}


def measure(analysis: Analysis, suite: Suite) -> tuple[Any, Plot]:
    problems = {spec.name: build(spec)[0] for spec in suite.problems}
    curves = analysis.curves[analysis.curves["solver"].isin(list(BOUNDS))]
    shares = pd.concat(
        _against_bounds(samples, problems[name], ratio) for (name, ratio), samples in curves.groupby(CASE)
    )
    table = entries(analysis).join(shares.groupby(ENTRY)[SHARE].max(), on=ENTRY)
    drawn = shares[(shares["repeat"] == 0) & (shares["lam_ratio"] == shares["lam_ratio"].min())]
    plot = Plot(drawn, "iteration", SHARE, panels="problem", log="xy")
    return table[[*CASE, "solver", "status", *SPREAD, SHARE]], plot


def _against_bounds(samples: Any, problem: Problem, lam_ratio: float) -> Any:
    lam = lam_ratio * problem.lambda_max()
    best, step = solve(problem, lam, tol=1e-12), ProximalGradient(problem, lam, backtracking=False)
    k = samples["epochs"] - step.spent()  # the first epochs went on finding L
    rates = pd.concat(BOUNDS[name](own) for name, own in k.groupby(samples["solver"]))
    excess = samples["primal"] - problem.objective(lam, best.coef, best.intercept)
    return samples.assign(iteration=k, **{SHARE: excess / (rates * step.L * (best.coef**2).sum())})


def judge(table: Any) -> list[Verdict]:
    verdicts = [
        beats("Coordinate descent beats proximal gradient", table, CASE, ["cyclic"], list(BOUNDS), "seconds")
    ]
    for name, rate in (("ista", "1/k"), ("fista", "1/k²")):
        worst = table.loc[table["solver"] == name, SHARE]
        claim, evidence = (
            f"{name.upper()} keeps to its {rate} bound",
            f"it peaks at {span(worst)} of the bound",
        )
        verdicts.append(verdict(claim, (worst <= 1).where(worst.notna()), evidence))
    return verdicts
