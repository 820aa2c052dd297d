"""`gapbench list`. The support table comes from asking each solver about a small problem of each kind."""

from argparse import Namespace

from ...problems import LOSSES, PENALTIES, Problem
from ...problems.data.designs import DESIGNS
from ...solvers import find_solver, solver_names
from ..plugins import installed
from ..suite.building import build
from ..suite.model import labelled
from ..suite.parsing import parse_suite
from .tables import print_table


def main(_: Namespace) -> int:
    solvers = [find_solver(name) for name in solver_names()]
    rows = [(each.name, each.summary, labelled("", each.parameters)[1:-1]) for each in solvers]
    rows += [(name, f"From the installed {point.value}.", "") for name, point in installed("solvers").items()]
    print_table(("solver", "what it is", "parameters"), rows)

    models = {loss: {"loss": loss} for loss in LOSSES} | {"multi-task": {"tasks": 3}}
    pairings = []
    for model, table in models.items():
        for penalty in PENALTIES:
            if problem := _example({**table, "penalty": penalty}):
                marks = ["." if each.refusal(problem) else "x" for each in solvers]
                pairings.append((model, penalty, *marks))
    print("\nWhat each supports (x), on dense X. A race gives the reason for each refusal.\n")
    print_table(("loss", "penalty", *(each.name for each in solvers)), pairings, merge=1)

    print(f"\nGenerators: {', '.join([*DESIGNS, *installed('problems')])}")
    for each in solvers:
        if advice := each.missing():
            print(f"Missing: {each.name}: {advice}")
    return 0


def _example(table: dict[str, object]) -> Problem | None:
    small = {"generator": "independent", "n": 40, "p": 10, "intercept": False, **table}
    if table["penalty"] == "nuclear" and table.get("loss") == "squared":
        return None  # that is the multi-task row
    try:
        return build(parse_suite({"problems": [small]}).problems[0])[0]
    except ValueError:  # no such pairing
        return None
