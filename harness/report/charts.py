"""A chart as plain data. The page's script and matplotlib both draw from this description."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any, Literal, NamedTuple

# Okabe and Ito's colours for the colour-blind, with Tol's wine and indigo in place of their yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#222222", "#56b4e9", "#882255", "#332288")
# Each marker as matplotlib, Plotly and plain text spell it.
MARKERS = (
    ("o", "circle", "●"),
    ("s", "square", "■"),
    ("^", "triangle-up", "▲"),
    ("D", "diamond", "◆"),
    ("v", "triangle-down", "▼"),
    ("P", "cross", "✚"),
    ("X", "x", "✖"),
    ("*", "star", "★"),
    ("<", "triangle-left", "◄"),
    (">", "triangle-right", "►"),
)
DASHES = ("solid", "dash", "dashdot")


class Look(NamedTuple):
    colour: str
    dashes: str
    marker: str
    symbol: str
    glyph: str


def looks(solvers: Iterable[str]) -> dict[str, Look]:
    """Solvers that share a colour differ in marker and dashes; 90 get a colour and marker pair each."""
    return {
        name: Look(colour, DASHES[i // len(COLOURS) % len(DASHES)], *marker)
        for (i, name), colour, marker in zip(enumerate(solvers), cycle(COLOURS), cycle(MARKERS))
    }


class Axis(NamedTuple):
    column: str
    label: str
    scale: Literal["log", "linear"] = "log"
    unit: str = ""
    reverse: bool = False
    floor: float | None = None  # smaller values are drawn here
    mark: float | None = None  # a dotted line: the tolerance, or the truth


class Series(NamedTuple):
    """Arrays by column name. Columns `low` and `high`, if there, are the spread of y."""

    name: str
    columns: dict[str, Any]
    faint: bool = False  # one of the other repeats


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    style: Literal["lines", "steps", "bars", "coefficients"] = "lines"
    data: str = "main"  # its key in the sheet's data


class Sheet(NamedTuple):
    """Charts of one subject, the main one first, and the data that they share."""

    name: str  # its files' names start with this
    subject: str
    charts: list[Chart]
    data: dict[str, list[Series]]


TIME = Axis("seconds", "time", unit="s")
EPOCHS = Axis("epochs", "work (epochs)")
LAMBDA = Axis("lam_ratio", "λ / λmax", reverse=True)
