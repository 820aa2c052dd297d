"""Tell from a table's first rows how it is laid out: separator, decimal mark, title and header."""

import csv
import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from .cells import MISSING
from .request import numbered

Rows = list[list[str]]

SEPARATORS = "\t;,| "
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
POINT_DECIMAL = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
# 1,234 is no evidence: its comma may mark thousands.
COMMA_DECIMAL = re.compile(r"[-+]?(?![1-9]\d{0,2},\d{3}$)\d+,\d+([eE][-+]?\d+)?")
SAMPLE_COLUMNS = 500


class Header(NamedTuple):
    names: list[str]
    rows_above_data: int
    notes: list[str]


def split(lines: list[str]) -> tuple[str, Rows]:
    """The separator that gives the most lines one same number of cells, and the lines split by it."""
    best: tuple[int, str, Rows] | None = None
    for separator in SEPARATORS:
        if not any(separator in line for line in lines) or (separator == " " and best):
            continue
        text = [" ".join(line.split()) for line in lines] if separator == " " else lines
        with suppress(csv.Error):  # a wrong separator can leave a cell beyond the csv module's limit
            reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
            rows = [[cell.strip() for cell in row] for row in reader]
            width, agreeing = _usual_width(rows)
            if width > 1 and (best is None or agreeing > best[0]):
                best = agreeing, separator, rows
    if best is None:
        raise ValueError("found no columns; separate them by commas, semicolons, tabs, bars or spaces")
    return best[1:]


def _usual_width(rows: Rows) -> tuple[int, int]:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))


def decimal_mark(rows: Rows) -> str:
    cells = [cell for row in rows for cell in row[:SAMPLE_COLUMNS]]
    commas = sum(bool(COMMA_DECIMAL.fullmatch(cell)) for cell in cells)
    return "," if commas > sum(bool(POINT_DECIMAL.fullmatch(cell)) for cell in cells) else "."


def find_header(rows: Rows) -> Header:
    """Skip any title, and take the column names from the next row unless it is data already."""
    fullest = max((sum(map(bool, row)) for row in rows), default=0)
    if not fullest:
        raise ValueError("the table is empty")
    top = next(i for i, row in enumerate(rows) if not _is_title(row, fullest))
    notes = [f"skipped {top} row(s) above the table"] if top else []
    names, body = rows[top], [row for row in rows[top + 1 :] if any(row)]
    if not body:
        raise ValueError("the table has no rows below its first")
    width = _usual_width(body)[0]
    if width == len(names) + 1:
        # R writes no name over its row labels; other programs end each data row with a separator.
        names = ["", *names] if any(row[-1] for row in body if len(row) == width) else [*names, ""]
    elif _is_data(names, body):
        return Header(numbered(len(names)), top, [*notes, "there is no header: columns are numbered from 1"])
    for number, row in enumerate(rows[top + 1 :], top + 2):
        if len(row) > len(names):
            raise ValueError(
                f"row {number} has {len(row)} cells, but row {top + 1} names {len(names)} columns"
            )
    return Header(names, top + 1, notes)


def _is_title(row: list[str], fullest: int) -> bool:
    filled = [cell for cell in row if cell]
    return not filled or (2 * len(filled) <= fullest and not NUMBER.fullmatch(filled[0]))


def _is_data(row: list[str], body: Rows) -> bool:
    """A row is data if it has only numbers, and words that recur further down their columns."""
    filled = [cell for cell in row if cell]
    if len(filled) > 2 and filled == ["0", *numbered(len(filled) - 1)]:
        return False  # the names that pandas gives by default
    words = ((j, cell) for j, cell in enumerate(row) if cell not in MISSING and not NUMBER.fullmatch(cell))
    return all(any(other[j : j + 1] == [word] for other in body) for j, word in words)
