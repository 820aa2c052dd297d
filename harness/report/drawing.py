"""What every figure shares: each solver's look, logarithmic axes, and SVG output.

A report draws a hundred panels. matplotlib's own log scale and automatic layout would take ten times as long
as the rest, so panels are placed by hand and show log10 of the data on linear axes.
"""

import io
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from .wording import duration

# Okabe and Ito's colours for the colour-blind, with Tol's wine and indigo in place of their yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#222222", "#56b4e9", "#882255", "#332288")
MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "P": "✚", "X": "✖"}
DASHES = ("-", "--", "-.")
FLOOR = 1e-16
WIDTH = 12.0
STYLE = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,  # names are the user's
    "svg.fonttype": "none",
    "svg.hashsalt": "gapbench",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.grid": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "grid.color": "#ebebeb",
    "xtick.bottom": False,
    "ytick.left": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
}


class Look(NamedTuple):
    number: int
    colour: str
    marker: str
    dashes: str

    @property
    def symbol(self) -> str:
        return MARKERS[self.marker]

    def plot(self, axes: Any, x: Any, y: Any, **options: Any) -> None:
        """Draw a line whose id lets the page hide or highlight its solver."""
        style: dict[str, Any] = {"color": self.colour, "marker": self.marker, "linestyle": self.dashes}
        style["markevery"] = slice(None, None, -max(1, len(x) // 5))
        axes.plot(x, y, gid=f"solver{self.number}-{len(axes.lines)}", **style | options)


def looks(solvers: Iterable[str]) -> dict[str, Look]:
    """Nine colours and seven markers give 63 solvers a pair each."""
    markers = list(MARKERS)
    return {
        name: Look(i, COLOURS[i % len(COLOURS)], markers[i % len(markers)], DASHES[i // len(COLOURS) % 3])
        for i, name in enumerate(solvers)
    }


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # Text stays text in the SVG, and the browser has the glyphs that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def panel(figure: Figure, left: float, top: float, width: float, height: float) -> Any:
    """Axes placed in inches from the top left corner."""
    across, down = figure.get_size_inches()
    axes = figure.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))
    axes.xaxis.set_label_coords(0.5, -0.3 / height)
    axes.yaxis.set_label_coords(-0.55 / width, 0.5)
    return axes


def log(values: Any) -> Any:
    """log10, with zero at the floor of float64 and nothing drawn for what is not finite."""
    values = np.asarray(values, dtype=float)
    return np.log10(np.where(np.isfinite(values), np.maximum(values, FLOOR), np.nan))


def power_label(exponent: int) -> str:
    return f"{10.0**exponent:,g}" if -2 <= exponent <= 4 else f"1e{exponent}"


def time_label(exponent: int) -> str:
    return duration(10.0**exponent)


def decades(
    axes: Any, which: str, label: Callable[[int], str] = power_label, most: int = 6, lowest: float = -math.inf
) -> None:
    """Mark the "x" or "y" axis, which holds logarithms, in powers of ten."""
    low, high = getattr(axes.dataLim, f"interval{which}")
    # The margin holds a value just past a decade, such as a run that timed out at 1.01 s.
    low, high = (math.floor(max(low, lowest) + 0.02), math.ceil(high - 0.02)) if low <= high else (0, 1)
    high = max(high, low + 1)
    step = math.ceil((high - low + 1) / most)
    ticks = range(math.ceil(low / step) * step, high + 1, step)
    axis = getattr(axes, f"{which}axis")
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(lambda value, _: label(round(value)))
    margin = 0.03 * (high - low)
    getattr(axes, f"set_{which}lim")(low - margin, high + margin)


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = text.getvalue().replace("'DejaVu Sans'", "'DejaVu Sans', Verdana")
    return svg[svg.index("<svg") :]
