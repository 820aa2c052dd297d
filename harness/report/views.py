"""The whole race as judged by one measure at one tolerance: standings, advice, profile and sweeps."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from ..analysis import MEASURES, Analysis
from ..ranking import entered_by_all, leads_over, standings
from .charts import Axis, Chart, Series, Sheet
from .sweeps import problem_sweeps, sweep_chart
from .wording import goal, scientific

SHADES = (1.1, 2, 5, 20, 100)  # ratios to the fastest at which a cell darkens


class Advice(NamedTuple):
    """What to use on one kind of problem. Solvers are rows of its own standings."""

    kind: str
    cases: int
    best: list[Any]  # level with each other; none if no case can be compared
    next: Any  # the best of the rest, or None
    leads: list[float]  # its time ÷ that of the first of `best`, on each case that is compared


class View(NamedTuple):
    measure: str
    tolerance: float
    name: str
    goal: str
    times: Any  # its rows of `Analysis.times`
    cells: dict[int, dict[str, Any]]  # the same rows, by case and then solver
    best: list[list[Any]]  # for each case that has any, its winner or the solvers that tie
    standings: list[Any]
    advice: list[Advice]
    profile: Sheet
    sweeps: list[Sheet]


def views(analysis: Analysis) -> list[View]:
    """By gap and then by suboptimality, loosest first. Non-convex cases go by stationarity in each."""
    problems = list(analysis.results.problems.itertuples())
    measures = MEASURES if analysis.runs["convex"].any() else ("stationarity",)
    return [
        _view(measure, tolerance, analysis.judged(measure, tolerance), problems)
        for measure in measures
        for tolerance in analysis.tolerances
    ]


def _view(measure: str, tolerance: float, times: Any, problems: list[Any]) -> View:
    rows = list(times.assign(shade=np.searchsorted(SHADES, times["ratio"])).itertuples())
    cells: dict[int, dict[str, Any]] = defaultdict(dict)
    for row in rows:
        cells[row.case][row.solver] = row
    best = ([row for row in own.values() if row.tied or row.ratio == 1] for own in cells.values())
    name = f"{measure} {scientific(tolerance)}"
    return View(
        measure,
        tolerance,
        name,
        goal(times),
        times,
        cells,
        [own for own in best if own],
        list(standings(times).itertuples()),
        _advice(times, problems),
        profile_sheet(times, name),
        _sweeps(rows, problems, name),
    )


def _advice(times: Any, problems: list[Any]) -> list[Advice]:
    several_models = len({(problem.loss, problem.penalty) for problem in problems}) > 1
    kinds = {problem.problem: _kind(problem, several_models) for problem in problems}
    kind = times["problem"].map(kinds) + np.where(times["mode"] == "single", "", ", along a path")
    found = []
    for name, own in times.groupby(kind, sort=False):
        ranking = [row for row in standings(own).itertuples() if row.compared]
        best = [row for row in ranking if row.level]
        runner_up = next((row for row in ranking if not row.level), None)
        leads = leads_over(own, best[0].solver, runner_up.solver) if runner_up else []
        found.append(Advice(name, own["case"].nunique(), best, runner_up, leads))
    return found


def _kind(problem: Any, with_model: bool) -> str:
    shape = "Sparse data" if problem.sparse else "Wide data" if problem.p > problem.n else "Tall data"
    return f"{shape}, {problem.loss} loss, {problem.penalty} penalty" if with_model else shape


def profile_sheet(times: Any, name: str) -> Sheet:
    """Dolan and Moré's profile. A case that a solver did not finish keeps its curve below 100%."""
    shared, subject = entered_by_all(times), f"Time to {goal(times)}"
    if shared.any() and not shared.all():
        counts = times.loc[shared, "case"].nunique(), times["case"].nunique()
        subject += ", on the {} of {} cases with every solver".format(*counts)
        times = times[shared]
    finite = times["ratio"].where(np.isfinite(times["ratio"]))
    end, cases = 1.5 * np.nanmax(finite.to_numpy(), initial=2), times["case"].nunique()
    series = []
    for solver, ratios in finite.groupby(times["solver"], sort=False):
        steps = np.sort(ratios.dropna())
        x = np.concatenate([[1], steps[steps > 1], [end]])
        series.append(Series(solver, {"ratio": x, "share": 100 * np.searchsorted(steps, x, "right") / cases}))
    x_axis, y_axis = Axis("ratio", "time ÷ the fastest time"), Axis("share", "% of cases", "linear", mark=100)
    chart = Chart("Performance profile", x_axis, y_axis, "steps")
    return Sheet(f"profile {name}", subject, [chart], {"main": series}, ("--profile",))


def _sweeps(rows: list[Any], problems: list[Any], name: str) -> list[Sheet]:
    sheets: list[Sheet] = []
    for sweep in sorted(problem_sweeps(rows, problems), key=lambda each: (not each.reach, each.parameter)):
        if not sweep.numeric or (sweep.parameter == "lam_ratio" and len(sweep.values) < 3):
            continue
        chart, series = sweep_chart(sweep, name)
        first = sweep.members[0][1]
        flags = [f"--x={sweep.parameter}", f"--mode={first.mode}"]
        flags += [f"--lam-ratio={first.lam_ratio:.10g}"] if sweep.reach else []
        flags += dict.fromkeys(f"--problem={row.problem}" for _, row in sweep.members)
        file = f"sweep {len(sheets) + 1:03} {name} {sweep.parameter if sweep.reach else 'lambda'}"
        subject = ", ".join(filter(None, [sweep.problem, sweep.reach]))
        sheets.append(Sheet(file, subject, [chart], {"main": series}, tuple(flags)))
    return sheets
