"""The whole race as judged by one measure at one tolerance: standings, profile and sweeps."""

from collections import defaultdict
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from ..analysis import Analysis, standings, verdicts
from .charts import LAMBDA, TIME, Axis, Chart, Series, Sheet
from .wording import MEASURE_NAMES, case_name, scientific

SHADES = (1.1, 2, 5, 20, 100)  # ratios to the fastest at which a cell darkens


class View(NamedTuple):
    measure: str
    tolerance: float
    name: str
    goal: str
    standings: list[Any]
    verdicts: list[Any]
    cells: dict[int, dict[str, Any]]  # by case, then solver
    profile: Sheet
    sweeps: list[Sheet]


def views(analysis: Analysis) -> list[View]:
    problems = {row.problem: row for row in analysis.results.problems.itertuples()}
    status = analysis.entries.set_index("entry")["status"].replace("converged", "not reached")
    times = analysis.times.assign(shade=np.searchsorted(SHADES, analysis.times["ratio"]))
    judged = times.join(status.rename("outcome"), on="entry").groupby(["measure", "tolerance"], sort=False)
    found = [_view(measure, tolerance, table, problems) for (measure, tolerance), table in judged]
    return sorted(found, key=lambda view: list(MEASURE_NAMES).index(view.measure))


def _view(measure: str, tolerance: float, times: Any, problems: dict[str, Any]) -> View:
    rows = list(times.itertuples())
    cells: dict[int, dict[str, Any]] = defaultdict(dict)
    for row in rows:
        cells[row.case][row.solver] = row
    name = f"{measure} {scientific(tolerance)}"
    goal = f"a {MEASURE_NAMES[measure]} of {scientific(tolerance)}"
    ranking, winners = list(standings(times).itertuples()), list(verdicts(times).itertuples())
    profile, sweeps = _profile(times, name, goal), _sweeps(rows, problems, name)
    return View(measure, tolerance, name, goal, ranking, winners, cells, profile, sweeps)


def _profile(times: Any, name: str, goal: str) -> Sheet:
    """Dolan and Moré's profile. A case that a solver did not finish keeps its curve below 100%."""
    finite = times["ratio"].where(np.isfinite(times["ratio"]))
    end, cases = 1.5 * np.nanmax(finite.to_numpy(), initial=2), times["case"].nunique()
    series = []
    for solver, ratios in finite.groupby(times["solver"], sort=False):
        steps = np.sort(ratios.dropna())
        x = np.concatenate([[1], steps[steps > 1], [end]])
        series.append(Series(solver, {"ratio": x, "share": 100 * np.searchsorted(steps, x, "right") / cases}))
    x_axis, y_axis = Axis("ratio", "time ÷ the fastest time"), Axis("share", "% of cases", "linear", mark=100)
    chart = Chart("Performance profile", x_axis, y_axis, "steps")
    return Sheet(f"profile {name}", f"Time to {goal}", [chart], {"main": series})


def _sweeps(rows: list[Any], problems: dict[str, Any], name: str) -> list[Sheet]:
    """Time against each number that varies within a family while all else but the seed stays the same."""
    groups: dict[Any, list[tuple[float, Any]]] = defaultdict(list)
    knobs = {problem: _knobs(row) for problem, row in problems.items()}
    varied = defaultdict(set)
    for problem, own in knobs.items():
        for knob, value in own.items():
            varied[problems[problem].family, knob].add(repr(value))
    for row in rows:
        family = problems[row.problem].family
        own = {knob: value for knob, value in knobs[row.problem].items() if len(varied[family, knob]) > 1}
        for knob, value in own.items():
            if type(value) in (int, float):
                label = ", ".join([family, *(f"{k} = {v}" for k, v in own.items() if k != knob)])
                groups[knob, case_name(row._replace(problem=label))].append((value, row))
        if row.mode == "single":
            groups["λ", ", ".join([family, *(f"{k} = {v}" for k, v in own.items())])].append(
                (row.lam_ratio, row)
            )
    sheets: list[Sheet] = []
    for (knob, subject), members in sorted(groups.items(), key=lambda group: group[0][0]):
        values = {value for value, _ in members}
        if len(values) >= (3 if knob == "λ" else 2):
            wide = min(values) > 0 and max(values) >= 10 * min(values) and knob != "correlation"
            x = (LAMBDA if knob == "λ" else Axis("", knob, "log" if wide else "linear"))._replace(column="x")
            chart = Chart(f"Time against {knob}", x, TIME._replace(label=f"time to {name}"))
            file = f"sweep {len(sheets) + 1:03} {name} {x.label if knob != 'λ' else 'lambda'}"
            sheets.append(Sheet(file, subject, [chart], {"main": _swept(members)}))
    return sheets


def _knobs(problem: Any) -> dict[str, Any]:
    knobs = {**problem.parameters, "loss": problem.loss, "penalty": problem.penalty}
    return {name: value for name, value in knobs.items() if name != "seed"}


def _swept(members: list[tuple[float, Any]]) -> list[Series]:
    by_solver: dict[str, dict[float, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for value, row in sorted(members, key=lambda member: member[0]):
        by_solver[row.solver][value].append(row)
    return [
        Series(
            solver,
            {
                "x": np.array(list(rows), float),
                "seconds": np.array([median(row.seconds for row in own) for own in rows.values()]),
                "low": np.array([min(row.seconds_min for row in own) for own in rows.values()]),
                "high": np.array([max(row.seconds_max for row in own) for own in rows.values()]),
            },
        )
        for solver, rows in by_solver.items()
    ]
