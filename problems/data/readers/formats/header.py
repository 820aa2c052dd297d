"""Find a table's column names, and the row at which its data begins."""

import re
from itertools import pairwise
from typing import NamedTuple

from ...checks import listing
from ..cells import LABEL_NAME, MISSING
from ..notation import BOUND, FORMATTED, NUMBER, WHOLE
from ..request import USUAL_TARGETS, Request, numbered
from .layout import Rows, usual_width

YEAR = re.compile(r"(19|20)\d\d")
NO_HEADER = "there is no header: columns are numbered from 1"


class Header(NamedTuple):
    names: list[str]
    rows_above_data: int
    notes: list[str]


def find_header(rows: Rows, request: Request, comments: int = 0) -> Header:
    """Skip any title, and take the names from the next row unless it is data. `comments` counts leading rows."""
    fullest = max((sum(map(bool, row)) for row in rows[comments:]), default=0)
    if not fullest:
        raise ValueError("the table is empty")
    top = next(i for i, row in enumerate(rows) if i >= comments and not _is_title(row, fullest))
    first, body = rows[top], [row for row in rows[top + 1 :] if any(row)]
    if not body and request.header is not False:
        raise ValueError("the table has no rows below its first")
    width = usual_width(body or [first])[0]
    # NumPy and gnuplot write the names in a comment.
    commented = [row for row in rows[:comments] if len(row) == width and not all(map(_is_number, row))]

    if request.header is False:
        names, start = numbered(max(width, len(first))), top
    elif width == len(first) + 1:
        # R writes no name over its row labels; other programs end each data row with a separator.
        labelled = any(row[-1] for row in body if len(row) == width)
        names, start = ["", *first] if labelled else [*first, ""], top + 1
    elif commented and not _has_words_over_numbers(first, body):
        names = max(reversed(commented), key=lambda row: _has_expected_name(row, request))
        start, top = top, top - 1
    elif request.header or _is_header(first, body, request):
        names, start = first, top + 1
    else:
        names, start = numbered(len(first)), top
    for number, row in enumerate(rows[start:], start + 1):
        if len(row) > len(names):
            raise ValueError(
                f"row {number} has {len(row)} cells, but the table has {len(names)} columns; "
                "quote any cell that holds the separator, or name the separator with --sep"
            )
    notes = [f"skipped {top} row(s) above the table"] if top > 0 else []
    notes += [NO_HEADER] if names == numbered(len(names)) else []
    return Header(names, start, notes)


def _is_title(row: list[str], fullest: int) -> bool:
    filled = [cell for cell in row if cell]
    # pandas and R write ",y" above row labels and one column.
    if fullest == len(row) == 2 and filled == row[1:]:
        return False
    return not filled or (2 * len(filled) <= fullest and not NUMBER.fullmatch(filled[0]))


def _is_number(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in (NUMBER, FORMATTED, BOUND))


def _words(row: list[str]) -> dict[int, str]:
    return {j: cell for j, cell in enumerate(row) if cell not in MISSING and not _is_number(cell)}


def _column(body: Rows, j: int) -> list[str]:
    return [row[j] for row in body if j < len(row) and row[j] not in MISSING]


def _has_words_over_numbers(row: list[str], body: Rows) -> bool:
    columns = (_column(body, j) for j in _words(row))
    return any(2 * sum(map(_is_number, column)) > len(column) for column in columns)


def _is_header(row: list[str], body: Rows, request: Request) -> bool:
    names_target = set(request.targets) & set(row) - set(numbered(len(row)))
    if request.transpose and (row[0] in names_target or row[0].lower() in USUAL_TARGETS):
        return False
    if names_target or _is_lone_name(row, body) or _has_words_over_numbers(row, body) or _is_years(row, body):
        return True
    filled = [cell for cell in row if cell]
    if len(filled) > 2 and filled == ["0", *numbered(len(filled) - 1)]:  # the names that pandas gives
        if all(WHOLE.fullmatch(cell) for other in body for cell in other if _is_number(cell)) and row[0]:
            raise _ambiguous(row)
        return True
    words = _words(row)
    if all(pattern(word) in map(pattern, _column(body, j)) for j, word in words.items()):
        return False  # such as s1 above s2
    numbers = {j: _value(cell) for j, cell in enumerate(row) if NUMBER.fullmatch(cell)}
    if not numbers or _has_expected_name(list(words.values()), request):
        return True
    # Numbers that name columns, such as wavelengths, stand in order and apart from the values below them.
    in_order = len({a < b for a, b in pairwise(numbers.values())}) < 2
    typical = (value % 1 and _lies_among(value, _column(body, j)) for j, value in numbers.items())
    if not in_order or any(typical):
        return False
    raise _ambiguous(row)


def _is_lone_name(row: list[str], body: Rows) -> bool:
    """Above row labels and one column. pandas calls a column that has no name 0."""
    return len(row) == 2 and not row[0] and all(other[0] for other in body)


def _has_expected_name(row: list[str], request: Request) -> bool:
    expected = {name.lower() for name in (*request.targets, *request.exclude, *USUAL_TARGETS)}
    return any(cell.lower() in expected or LABEL_NAME.fullmatch(cell) for cell in row)


def _value(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))


def _lies_among(value: float, column: list[str]) -> bool:
    return len({value < _value(cell) for cell in column if NUMBER.fullmatch(cell)}) > 1


def _ambiguous(row: list[str]) -> ValueError:
    return ValueError(
        f"it is ambiguous whether the first row ({listing(row)}) is a header or data; "
        "say which with --header or --no-header"
    )


def _is_years(row: list[str], body: Rows) -> bool:
    numbers = [j for j, cell in enumerate(row) if _is_number(cell)]
    if len(numbers) < 2 or not all(YEAR.fullmatch(row[j]) for j in numbers):
        return False
    return not any(YEAR.fullmatch(cell) for j in numbers for cell in _column(body, j))


def pattern(cell: str) -> str:
    """The same for s1 and s12."""
    return re.sub(r"\d+", "0", cell)
