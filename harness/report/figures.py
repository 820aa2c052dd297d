"""A chart as a figure for a paper, in PDF, SVG and PNG."""

import io
import warnings
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from .charts import COLOURS, Axis, Chart, Look, Series, Sheet
from .wording import duration, scientific, shortened

METADATA: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
DASHES = {"solid": "-", "dash": "--", "dashdot": "-."}
# In inches. Laying out by hand takes half the time of matplotlib's automatic layout.
LEFT, BOTTOM, TOP, WIDTH, HEIGHT, LEGEND_ROW, LETTER = 0.75, 0.5, 0.55, 4.4, 2.8, 0.19, 0.075
STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # names are the user's
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "gapbench",
    "savefig.dpi": 200,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "grid.color": "#ebebeb",
    "xtick.bottom": False,
    "ytick.left": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}


def figure_files(sheet: Sheet, chart: Chart, looks: dict[str, Look]) -> dict[str, bytes]:
    """The figure's contents, by file extension."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, files = _figure(sheet, chart, looks), {}
        for extension, metadata in METADATA.items():
            figure.savefig(buffer := io.BytesIO(), format=extension, metadata=metadata)
            files[extension] = buffer.getvalue()
    return files


def _figure(sheet: Sheet, chart: Chart, looks: dict[str, Look]) -> Figure:
    drawn = [each for each in sheet.data[chart.data] if np.isfinite(each.columns[chart.y.column]).any()]
    names = [shortened(each.name, 40) for each in drawn if not each.faint]
    height = max(HEIGHT, LEGEND_ROW * len(names))
    across, down = LEFT + WIDTH + 0.75 + LETTER * max(map(len, names), default=0), BOTTOM + height + TOP
    figure = Figure(figsize=(across, down))
    axes: Any = figure.add_axes((LEFT / across, BOTTOM / down, WIDTH / across, height / down))
    figure.text(LEFT / across, 1 - 0.22 / down, chart.title, size=11)
    figure.text(LEFT / across, 1 - 0.41 / down, shortened(sheet.subject, 72), color="#555555")
    handles = []
    for i, series in enumerate(drawn):
        if chart.style == "bars":
            hatch = None if looks[series.name].dashes == "solid" else "//"
            handle = axes.bar(i, series.columns[chart.y.column], color=looks[series.name].colour, hatch=hatch)
        elif chart.style == "coefficients":
            style = {"color": COLOURS[i % len(COLOURS)], "linestyle": ("-", "--", ":")[i // len(COLOURS) % 3]}
            (handle,) = axes.plot(_values(series, chart.x), _values(series, chart.y), **style)
        else:
            handle = _line(axes, chart, series, looks[series.name])
        if not series.faint:
            handles.append(handle)
    if chart.y.mark is not None:
        axes.axhline(chart.y.mark, color="#777777", linewidth=0.8, linestyle=":")
    _scale(axes, "x", chart.x)
    _scale(axes, "y", chart.y)
    axes.xaxis.set_label_coords(0.5, -0.3 / height)
    axes.yaxis.set_label_coords(-0.55 / WIDTH, 0.5)
    axes.xaxis.set_visible(chart.style != "bars")
    if handles:
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.01, 1.02), handlelength=2.6)
    return figure


def _values(series: Series, axis: Axis) -> Any:
    values = series.columns[axis.column]
    values = values if axis.floor is None else np.maximum(values, axis.floor)
    return np.where(np.isfinite(values) & ((values > 0) | (axis.scale == "linear")), values, np.nan)


def _line(axes: Any, chart: Chart, series: Series, look: Look) -> Any:
    x, y = _values(series, chart.x), _values(series, chart.y)
    if "low" in series.columns:
        axes.vlines(x, series.columns["low"], series.columns["high"], color=look.colour, linewidth=1)
    return axes.plot(
        x,
        y,
        color=look.colour,
        linestyle="" if series.faint and len(x) < 3 else DASHES[look.dashes],
        marker=look.marker if not series.faint or len(x) < 3 else "",
        markevery=slice(None, None, -max(1, len(x) // 6)),
        drawstyle="steps-post" if chart.style == "steps" else "default",
        alpha=0.25 if series.faint else 1,
        zorder=2 if series.faint else 3,
    )[0]


def _scale(axes: Any, which: str, described: Axis) -> None:
    axis = getattr(axes, f"{which}axis")
    axis.set_label_text(described.label)
    low, high = getattr(axes.dataLim, f"interval{which}")
    if described.scale == "log" and 0 < low <= high:
        axes.set(**{f"{which}scale": "log"})
        axis.set_minor_locator(NullLocator())
        axis.set_major_locator(LogLocator(subs=(1,) if high > 40 * low else (1, 2, 5), numticks=8))
        axis.set_major_formatter(lambda value, _: duration(value) if described.unit else _number(value))
    axis.set_inverted(described.reverse)


def _number(value: float) -> str:
    return f"{value:,g}" if 0.00999 < value < 1e5 else scientific(value)
