"""Gather what report.html shows, and fill in its template."""

import math
import re
from collections import defaultdict
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import numpy as np

from ..analysis import Analysis, standings
from ..records import FAILURES
from . import wording
from .drawing import Look, looks, styled
from .figures import CaseFigure, profile_figure

DISTURBED = 0.05  # share of a run spent waiting for a core
SHADES = (1.1, 2, 5, 20, 100)  # ratios to the fastest at which a cell darkens


class Drawn(NamedTuple):
    file: str
    svg: str


class Case(NamedTuple):
    name: str
    entries: list[Any]
    figure: Drawn | None


class View(NamedTuple):
    """The race as judged by one measure at one tolerance."""

    measure: str
    tolerance: float
    standings: list[Any]
    cells: dict[int, dict[str, Any]]  # by case, then solver
    profile: Drawn


def render(analysis: Analysis, figure_limit: int | None) -> tuple[str, dict[str, str]]:
    """The page, and its figures by file name."""
    entries = list(analysis.entries.itertuples())
    solver_looks = looks(analysis.entries["solver"].unique())
    with styled():
        cases = _cases(analysis, entries, solver_looks, figure_limit)
        views = [
            _view(measure, tolerance, times, solver_looks)
            for (measure, tolerance), times in analysis.times.groupby(["measure", "tolerance"], sort=False)
        ]
    problems = {row.problem: row for row in analysis.results.problems.itertuples()}
    environments: dict[str, Any] = {}
    for problem in problems.values():
        environments.setdefault(repr(problem.environment), problem.environment)
    page = _template().render(
        race=analysis.results.race,
        tol=analysis.tol,
        looks=solver_looks,
        entries=entries,
        cases=cases,
        views=sorted(views, key=lambda view: list(wording.MEASURE_NAMES).index(view.measure)),
        problems=problems,
        failures=[entry for entry in entries if entry.status in FAILURES],
        disturbed=sum(entry.disturbance > DISTURBED for entry in entries),
        environments=list(environments.values()),
        measure_names=wording.MEASURE_NAMES,
    )
    return page, dict([view.profile for view in views] + [case.figure for case in cases if case.figure])


def _cases(
    analysis: Analysis, entries: list[Any], solver_looks: dict[str, Look], limit: int | None
) -> list[Case]:
    by_case = defaultdict(list)
    for entry in entries:
        by_case[entry.case].append(entry)
    drawable = [case for case, own in by_case.items() if any(not math.isnan(entry.gap) for entry in own)]
    if limit is not None and len(drawable) > limit:
        drawable = [drawable[i] for i in np.linspace(0, len(drawable) - 1, limit, dtype=int)]
    cases = []
    for case, own in by_case.items():
        name, figure = wording.case_name(own[0]), None
        if case in drawable:
            svg = CaseFigure(
                analysis, analysis.entries[analysis.entries["case"] == case], solver_looks
            ).draw()
            figure = Drawn(_file_name(f"case {case + 1:03} {name}"), svg)
        cases.append(
            Case(name, sorted(own, key=lambda entry: np.nan_to_num(entry.ratio, nan=np.inf)), figure)
        )
    return cases


def _view(measure: str, tolerance: float, times: Any, solver_looks: dict[str, Look]) -> View:
    cells: dict[int, dict[str, Any]] = defaultdict(dict)
    for cell in times.assign(shade=np.searchsorted(SHADES, times["ratio"])).itertuples():
        cells[cell.case][cell.solver] = cell
    level = wording.scientific(tolerance)
    title = f"Performance profile: time to a {wording.MEASURE_NAMES[measure]} of {level}"
    profile = Drawn(_file_name(f"profile {measure} {level}"), profile_figure(times, solver_looks, title))
    return View(measure, tolerance, list(standings(times).itertuples()), cells, profile)


def _file_name(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower().removesuffix(" λmax"))[:80].strip("-") + ".svg"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: files(__package__).joinpath(name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("duration", "scientific", "count", "times", "memory", "objective"):
        environment.filters[name] = getattr(wording, name)
    environment.tests["finite"] = math.isfinite
    return environment.get_template("report.html.jinja")
