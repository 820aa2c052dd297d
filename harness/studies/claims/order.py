"""Cyclic, random and greedy order as correlation grows."""

from typing import Any

import numpy as np

from ...analysis import SPREAD, Analysis
from ...suite.model import Suite
from ..evidence import MARGIN, Plot, Verdict, beats, entries, span, verdict

CASE = ["design", "correlation"]


def measure(analysis: Analysis, suite: Suite) -> tuple[Any, Plot]:
    table = entries(analysis).rename(columns={"family": "design"})
    table["epochs"] = table["epochs"].where(table["status"] == "converged", np.inf)
    table = table[[*CASE, "solver", "status", "epochs", *SPREAD]]
    return table, Plot(table, "correlation", "epochs", panels="design")


def judge(table: Any) -> list[Verdict]:
    weakest, strongest = (
        table[table["correlation"] == table["correlation"].agg(end)] for end in ("min", "max")
    )
    before, after = (part.set_index(["design", "solver"])["epochs"] for part in (weakest, strongest))
    growth = after / before
    return [
        verdict(
            "Correlation slows every order",
            (growth >= MARGIN).where(growth.notna()),
            f"the strongest correlation takes {span(growth)} times the epochs of the weakest",
        ),
        beats(
            "Cyclic beats random at the weakest correlation", weakest, CASE, ["cyclic"], ["random"], "epochs"
        ),
        beats("Random beats cyclic at the strongest", strongest, CASE, ["random"], ["cyclic"], "epochs"),
        beats("Greedy needs the fewest updates", table, CASE, ["greedy"], ["cyclic", "random"], "epochs"),
        beats("Greedy loses in wall time", table, CASE, ["cyclic", "random"], ["greedy"], "seconds"),
    ]
