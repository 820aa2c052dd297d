"""Which columns of a table with a column for each sample describe the features instead."""

import re
from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Floats
from .cells import LABEL_NAME, read_column, tidied
from .content import Table
from .formats.header import pattern
from .notation import NUMBER, Notation, parse
from .request import USUAL_TARGETS, Request, numbered, positions

if TYPE_CHECKING:
    from pandas import Series

USUAL_NAME = re.compile(
    r"(gene|probe(set)?|feature|variable|marker|otu|tax)[ _.]?(id|number)?|entrez.*|id_ref"
    r"|wave(length|number)\b.*|m/?z|chr|chrom(osome)?|pos(ition)?|start|end|length",
    re.IGNORECASE,
)
COMPARED_COLUMNS, COMPARED_ROWS = 20, 1000
FEWEST_IN_ORDER = 5  # rows; fewer are often in order by chance
FAR = 10  # times larger than every other column


def annotations_of(table: Table, request: Request) -> list[int]:
    """In order. Numbers are never left out on their looks alone, nor taken for a sample if they look like ids."""
    found = {j for j, (_, series) in enumerate(table.frame.items()) if _has_only_words(series)}
    if _starts_with_names(table, request):
        found.add(0)
    if request.annotations is not None:
        stated = [name for name in request.annotations if name != "none"]
        return sorted(found.union(positions(stated, table.names)))
    found |= {j for j, name in enumerate(table.names) if name and _is_usual_name(name)}
    samples = [j for j in range(table.frame.shape[1]) if j not in found]
    for j in samples[:1] + samples[-1:]:
        others = [other for other in samples if other != j][:COMPARED_COLUMNS]
        if others and (reason := _why_unlike(table, j, others)):
            name = table.names[j]
            raise ValueError(
                f"it is ambiguous whether column {name!r} is a sample or describes the features, as {reason}; "
                f"give --annotations {name!r} (and likewise for any other such column), or --annotations none"
            )
    return sorted(found)


def _has_only_words(series: Series) -> bool:
    return series.dtype.kind == "O" and not any(NUMBER.fullmatch(tidied(cell)) for cell in series)


def _is_usual_name(name: str) -> bool:
    return bool(USUAL_NAME.fullmatch(name) or LABEL_NAME.fullmatch(name))


def _starts_with_names(table: Table, request: Request) -> bool:
    name, series = table.names[0], table.frame.iloc[:, 0]
    targets = {each.lower() for each in (*request.targets, *USUAL_TARGETS) if not NUMBER.fullmatch(each)}
    if not name or (series.dtype.kind == "O" and any(tidied(cell).lower() in targets for cell in series)):
        return True
    try:
        column = read_column(name, series, Notation(table.decimal or "."), categorical=False, is_target=False)
    except ValueError:  # names such as 1007_s_at look like faulty numbers
        return True
    return column.kind in ("row labels", "dates")


def _why_unlike(table: Table, j: int, others: list[int]) -> str | None:
    """How column j resembles identifiers, in a way that the others do not."""
    names = table.names
    has_header = names != numbered(len(names))
    patterns = {pattern(names[other]) for other in others}
    if has_header and pattern(names[j]) in patterns:
        return None
    own, *rest = (_numbers(table, column) for column in (j, *others))
    rest = [values for values in rest if len(values)]
    if len(own) < 2 or not rest:
        return None
    for reason, holds in (
        ("its numbers alone are in order", _is_in_order),
        ("its numbers alone are whole", _is_whole),
        ("its whole numbers alone are all distinct", _is_distinct),
    ):
        if holds(own) and 4 * sum(map(holds, rest)) < len(rest):
            return reason
    if not _is_whole(own):
        return None
    if np.median(own) > FAR * max(1.0, *(np.median(values) for values in rest)):
        return "its whole numbers are far larger than the others'"
    is_odd = has_header and len(patterns) == 1 and len(others) > 1
    return "it has whole numbers under a name unlike the others'" if is_odd else None


def _numbers(table: Table, j: int) -> Floats:
    cells = table.frame.iloc[:COMPARED_ROWS, j].tolist()
    values = parse(cells, [tidied(cell) for cell in cells], Notation(table.decimal or "."))
    return values[np.isfinite(values)]


def _is_in_order(values: Floats) -> bool:
    steps = np.diff(values)
    is_monotone = (steps >= 0).all() or (steps <= 0).all()
    return bool(is_monotone and np.count_nonzero(steps) + 1 >= FEWEST_IN_ORDER)


def _is_whole(values: Floats) -> bool:
    """And mostly distinct: a gene may have several probes."""
    return not (values % 1).any() and 2 * len(np.unique(values)) > len(values)


def _is_distinct(values: Floats) -> bool:
    return _is_whole(values) and len(np.unique(values)) == len(values)
