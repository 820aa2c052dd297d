"""What the studies share: a race as one table, and the rules that turn cases into a verdict."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ..analysis import SPREAD, Analysis

MARGIN = 1.1  # a smaller ratio of times is a tie


class Verdict(NamedTuple):
    claim: str
    outcome: Literal["holds", "mixed", "fails", "undecided"]
    evidence: str


class Plot(NamedTuple):
    """Columns of `data`: a figure for each value of `panels`, with a line for each value of `lines`."""

    data: Any
    x: str
    y: str
    panels: str
    lines: str = "solver"
    log: str = "y"  # the logarithmic axes


def entries(analysis: Analysis) -> Any:
    """The race's summary beside each problem's parameters. Not converging takes infinitely long."""
    problems = analysis.results.problems
    parameters = pd.DataFrame(list(problems["parameters"])).assign(
        **{name: problems[name] for name in ("problem", "family", "n", "p")}
    )
    table = analysis.summary.merge(parameters, on="problem")
    table.loc[table["status"] != "converged", SPREAD] = np.inf
    return table.assign(shape=table["n"].astype(str) + " × " + table["p"].astype(str))


def verdict(claim: str, cases: Iterable[Any], evidence: str) -> Verdict:
    """Each case is true if it bears the claim out, false if it does not, and null if it cannot tell."""
    answers = list(cases)
    known = [bool(answer) for answer in answers if pd.notna(answer)]
    if not known:
        return Verdict(claim, "undecided", "no case could be judged")
    tally = f"{sum(known)} of {len(answers)} cases"
    if unknown := len(answers) - len(known):
        tally += f", {unknown} undecided"
    if any(known) != all(known):
        return Verdict(claim, "mixed", f"{tally}; {evidence}")
    return Verdict(claim, "holds" if all(known) else "fails", f"{tally}; {evidence}")


def beats(
    claim: str, table: Any, case: list[str], winners: list[str], rivals: list[str], cost: str
) -> Verdict:
    """Is the best of `winners` cheaper than the best of `rivals`? A tie is not a win.

    A win is by `MARGIN` or more and, where repeats were timed, clear of their spread.
    """

    def best(solvers: list[str], column: str) -> Any:
        costs = table[column if column in table else cost].where(table["solver"].isin(solvers))
        return costs.groupby([table[key] for key in case]).min()

    ratios = best(rivals, cost) / best(winners, cost)  # null where neither side finished
    won = (ratios >= MARGIN) & (best(winners, f"{cost}_max") < best(rivals, f"{cost}_min"))
    evidence = f"{' or '.join(rivals)} takes {span(ratios)} times the {cost}"
    return verdict(claim, won.where(ratios.notna()), evidence)


def number(value: float) -> str:
    return "∞" if value == np.inf else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def span(values: Any) -> str:
    return " to ".join(dict.fromkeys(map(number, (values.min(), values.max()))))
