"""The page's tables as CSV, Markdown and LaTeX."""

import csv
import io
import math
import re
from collections.abc import Iterator
from typing import Any

from ..markdown import pipe_table
from ..spreadsheet import as_text
from . import wording
from .views import View

Cell = str | tuple[float, str]  # text, or a number and how it reads
Table = list[list[Cell]]

LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # these would be read as options of \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--"}
    | {"λ": r"$\lambda$", "×": r"$\times$", "µ": r"$\mu$"}
)


def table_files(view: View) -> Iterator[tuple[str, dict[str, bytes]]]:
    """Each table's name, and its contents by file extension."""
    for name, table in (("standings", _standings(view)), ("times", _times(view))):
        texts = {"csv": _as_csv(table), "md": _as_markdown(table), "tex": _as_latex(table)}
        yield f"{name} {view.name}", {extension: text.encode() for extension, text in texts.items()}


def summary_csv(summary: Any) -> bytes:
    texts = {name: summary[name].map(as_text) for name in ("problem", "solver", "message")}
    return str(summary.assign(**texts).to_csv(index=False, lineterminator="\n")).encode()


def _standings(view: View) -> Table:
    table: Table = [
        ["Solver", "Cases", "Reached", "Fastest on", "Beyond the noise", "Mean ratio", "Worst ratio"]
    ]
    for row in view.standings:
        counts = [(number, str(number)) for number in (row.cases, row.reached, row.wins, row.clear)]
        table.append([row.solver, *counts, *((each, wording.times(each)) for each in (row.ratio, row.worst))])
    return table


def _times(view: View) -> Table:
    solvers = [row.solver for row in view.standings]
    table: Table = [["Case", *solvers]]
    for cells in view.cells.values():
        name = wording.case_name(next(iter(cells.values())))
        table.append([name, *(_time(cells[solver]) if solver in cells else "" for solver in solvers)])
    return table


def _time(cell: Any) -> Cell:
    return (cell.seconds, wording.duration(cell.seconds)) if math.isfinite(cell.seconds) else cell.outcome


def _read(table: Table) -> list[list[str]]:
    return [[wording.printable(c) if isinstance(c, str) else c[1] for c in row] for row in table]


def _as_csv(table: Table) -> str:
    rows = ([as_text(cell) if isinstance(cell, str) else cell[0] for cell in row] for row in table)
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def _as_markdown(table: Table) -> str:
    rows = [[re.sub(r"[\\`*_\[\]<>|&$~@]|:(?=\S)", r"\\\g<0>", cell) for cell in row] for row in _read(table)]
    return pipe_table(rows[0], rows[1:]) + "\n"


def _as_latex(table: Table) -> str:
    header, *rows = (" & ".join(cell.translate(LATEX) for cell in row) + r" \\" for row in _read(table))
    begin = rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])
