"""A study's table and figure, and the summary of them all."""

from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .evidence import Chart, Verdict, number

MARKERS = "os^DvPX"
LABELS = {"lam_ratio": "λ ÷ λmax", "recovered": "share of draws recovered", "n": "samples"}


class Finding(NamedTuple):
    name: str
    title: str
    table: Any
    verdicts: list[Verdict]
    environment: dict[str, Any]


def draw(chart: Chart, title: str, stem: Path) -> None:
    """What did not converge is infinite, and is left to the table."""
    data = chart.data.replace(np.inf, np.nan)
    panels, lines = data.groupby(chart.panels, sort=False), list(data[chart.lines].unique())
    with matplotlib.style.context(["default", "tableau-colorblind10", {"text.parse_math": False}]):
        figure = Figure((2 + 3.4 * max(len(panels), 1), 3.4), layout="constrained")
        row = figure.subplots(1, max(len(panels), 1), sharey=True, squeeze=False)[0]
        legend = {}
        for axes, (value, panel) in zip(row, panels, strict=False):
            for name, line in panel.groupby(chart.lines, sort=False):
                place, every = lines.index(name), max(1, len(line) // 8)
                look: dict[str, Any] = {"color": f"C{place}", "marker": MARKERS[place % len(MARKERS)]}
                (legend[name],) = axes.plot(line[chart.x], line[chart.y], markevery=every, mfc="none", **look)
            axes.set_title(value if isinstance(value, str) else f"{chart.panels} = {value}", fontsize=10)
            axes.set(xlabel=LABELS.get(chart.x, chart.x), **{f"{axis}scale": "log" for axis in chart.log})
            axes.grid(color="#ebebeb")
            for axis in chart.log:
                getattr(axes, f"{axis}axis").set_major_formatter("{x:g}")
                getattr(axes, f"{axis}axis").set_minor_formatter("")
        row[0].set_ylabel(LABELS.get(chart.y, chart.y))
        figure.legend(legend.values(), legend.keys(), loc="outside right center", frameon=False)
        figure.suptitle(title)
        for suffix in (".png", ".pdf"):
            figure.savefig(stem.with_suffix(suffix), dpi=150)


def summary(findings: list[Finding]) -> str:
    parts = ["# Studies"]
    for name, title, table, verdicts, environment in findings:
        parts += [
            f"## {title}",
            _markdown(pd.DataFrame(verdicts)),
            f"![{title}]({name}/figure.png)",
            _markdown(table),
            f"Measured on {environment['cpu']}, with {environment['threads']} thread(s).",
        ]
    return "\n\n".join(parts) + "\n"


def _markdown(table: Any) -> str:
    cells = table.map(lambda cell: "" if pd.isna(cell) else cell if isinstance(cell, str) else number(cell))
    rows = [table.columns, ["---"] * table.shape[1], *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
