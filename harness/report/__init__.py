"""report.html, summary.csv, figures/ and tables/, from the store alone."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from ..analysis import Analysis, analyse
from .case_charts import CaseCharts
from .charts import Chart, Sheet, looks
from .figures import figure_files
from .page import Case, render
from .tables import summary_csv, table_files
from .views import View, views

# Every race ends by drawing these, at about 0.25 s each.
MAIN_CASES, MAIN_SWEEPS = 6, 3
LOOSE = 1e-3  # a trace holds the time to any tolerance, so its page always offers a loose one
JUDGED = r"(gap|suboptimality|stationarity)-\d"
OWN_FILE = re.compile(rf"((case|sweep)-\d{{3,}}-|(profile|times|standings)-{JUDGED})[a-z0-9-]*\.[a-z]{{2,3}}")


def write_report(directory: str | Path, figure_limit: int | None = MAIN_CASES) -> Path:
    """Report on the folder's latest race. Returns the page's path.

    figures/ gets the main chart of `figure_limit` cases, or with None every chart of the page.
    """
    directory = Path(directory)
    analysis = analyse(directory)
    if max(analysis.tolerances) < LOOSE and analysis.results.race["settings"].get("timing") == "trace":
        analysis = Analysis(analysis.results, extra_tolerances=(LOOSE,))
    _write(directory / "summary.csv", summary_csv(analysis.summary))

    problems = {row.problem: row for row in analysis.results.problems.itertuples()}
    charts, cases = CaseCharts(analysis), []
    for _, rows in groupby(analysis.entries.sort_values(["case", "entry"]).itertuples(), lambda e: e.case):
        entries = list(rows)
        problem = problems[entries[0].problem]
        cases.append(Case(entries, problem, charts.sheet(entries, problem)))
    judged, solver_looks = views(analysis), looks(analysis.entries["solver"].unique())
    page = _write(directory / "report.html", render(analysis, cases, judged, solver_looks).encode())

    _fill(directory / "tables", (table for view in judged for table in table_files(view)))
    if figure_limit is None:
        chosen = _every_chart(cases, judged)
    else:
        chosen = _main_charts(cases, judged, analysis.tol, figure_limit)
    _fill(
        directory / "figures",
        ((_figure_name(sheet, chart), figure_files(sheet, chart, solver_looks)) for sheet, chart in chosen),
    )
    return page


def _every_chart(cases: list[Case], judged: list[View]) -> Iterator[tuple[Sheet, Chart]]:
    sheets = [case.sheet for case in cases] + [
        each for view in judged for each in (view.profile, *view.sweeps)
    ]
    return ((sheet, chart) for sheet in sheets for chart in sheet.charts)


def _main_charts(
    cases: list[Case], judged: list[View], tol: float, limit: int
) -> Iterator[tuple[Sheet, Chart]]:
    """The profile and first sweeps at the race's tolerance, and the main chart of evenly spaced cases."""
    drawable = [case.sheet for case in cases if case.sheet.charts]
    sheets = [drawable[i] for i in np.linspace(0, len(drawable) - 1, min(len(drawable), limit), dtype=int)]
    for view in judged:
        if view.tolerance == tol and view.measure != "suboptimality":
            sheets += [view.profile, *view.sweeps[:MAIN_SWEEPS]]
    return ((sheet, sheet.charts[0]) for sheet in sheets)


def _figure_name(sheet: Sheet, chart: Chart) -> str:
    return f"{sheet.name[:80]} {chart.y.column}" if sheet.name.startswith("case") else sheet.name


def _fill(folder: Path, contents: Iterable[tuple[str, dict[str, bytes]]]) -> None:
    """Write each thing in each of its formats, and remove what an earlier report left."""
    folder.mkdir(exist_ok=True)
    written = {
        _write(folder / f"{re.sub('[^a-z0-9]+', '-', name.lower()).strip('-')}.{extension}", content)
        for name, formats in contents
        for extension, content in formats.items()
    }
    for file in set(folder.iterdir()) - written:
        if OWN_FILE.fullmatch(file.name):
            file.unlink()


def _write(path: Path, content: bytes) -> Path:
    """Replace the file in one step, so that a full disk leaves the old one whole."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(content)
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
