"""Fill in report.html."""

import math
from collections import defaultdict
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from ..analysis import Analysis
from ..records import FAILURES
from . import wording
from .charts import EPOCHS, Chart, Look, Sheet
from .views import View

DISTURBED = 0.05  # share of a run spent waiting for a core


class Case(NamedTuple):
    entries: list[Any]
    problem: Any
    sheet: Sheet


def render(analysis: Analysis, cases: list[Case], views: list[View], looks: dict[str, Look]) -> str:
    entries = [entry for case in cases for entry in case.entries]
    problems = list(analysis.results.problems.itertuples())
    failures = defaultdict(list)
    for entry in entries:
        if entry.status in FAILURES:
            failures[entry.solver, entry.status, entry.message].append(entry)
    charts: dict[Chart, int] = {}  # most cases have the same ones, so the page holds each once
    return _template().render(
        race=analysis.results.race,
        tol=analysis.tol,
        looks=looks,
        chart_number=lambda chart: charts.setdefault(chart, len(charts)),
        shared=lambda: {"looks": list(looks.items()), "epochs": EPOCHS, "charts": list(charts)},
        entries=entries,
        cases=cases,
        views=views,
        problems=problems,
        failures=list(failures.items()),
        disturbed=sum(entry.disturbance > DISTURBED for entry in entries),
        environments=list({repr(each.environment): each.environment for each in problems}.values()),
        plotly=files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8"),
    )


def _json(value: Any) -> str:
    return htmlsafe_json_dumps(_plain(value), separators=(",", ":"), allow_nan=False)


def _plain(value: Any) -> Any:
    """For JSON: named tuples as objects, four digits of each number, and nothing that is empty or false."""
    if isinstance(value, np.ndarray):
        numbers = [_rounded(each) for each in value.tolist()]
        return numbers if numbers.count(None) < len(numbers) else None
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        pairs = ((key, _plain(each)) for key, each in value.items())
        return {key: each for key, each in pairs if each is not None and each is not False}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _rounded(number: float) -> float | None:
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 1e9 else float(f"{number:.4g}")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(
            lambda name: files(__package__).joinpath("web", name).read_text("utf-8")
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("duration", "scientific", "count", "times", "memory", "objective"):
        environment.filters[name] = getattr(wording, name)
    environment.filters["json"] = _json
    environment.tests["finite"] = math.isfinite
    return environment.get_template("report.html.jinja")
