"""A response that stands in a file of its own, with any weights and offset."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...arrays import Array, Ints
from ..checks import listing
from .cells import LABEL_NAME, Column, labels_of, read_column
from .content import DESCRIPTIONS, RESPONSE_NAMES, Arrays, Content, Table
from .matrices import design_name, response
from .notation import Notation
from .request import USUAL_TARGETS, Request, numbered, positions
from .rows import data_rows, row_labels, settled_decimal, usable_rows

if TYPE_CHECKING:
    from pandas import DataFrame

MARK = " (y file)"  # keeps its columns' names apart from those of X's file
COUNTER = re.compile(r"[VX]?(\d+)")  # the labels that R and pandas give to what has none


class Responses(NamedTuple):
    table: Table
    columns: dict[str, Array]  # by marked name: numbers with NaN, or labels with "", where missing
    request: Request  # which names those
    blank_rows: int  # that were skipped


def responses_in(content: Content, request: Request) -> Responses:
    table = content if isinstance(content, Table) else _as_table(content, request)
    frame, notes = data_rows(table.frame)
    blank_rows = len(table.frame) - len(frame)
    table, names = replace(table, frame=frame, notes=(*table.notes, *notes)), table.names
    row_values = dict(zip(request.row_values, positions([*request.row_values.values()], names), strict=True))
    targets = positions(request.targets or table.targets, names) or _usual_targets(
        table, {*row_values.values()}
    )
    taken = {*targets, *row_values.values()}
    decimal = request.decimal or table.decimal or settled_decimal(table, set(range(len(names))) - taken)
    notation = Notation(decimal, stated=bool(request.decimal))
    columns: dict[int, Column] = {}
    for j in taken:
        columns[j] = read_column(names[j], frame.iloc[:, j], notation, categorical=False, is_target=True)
        if not len(columns[j].values):
            raise ValueError(f"the column {names[j]!r} holds neither numbers nor labels")
    usable_rows(frame, columns, names, request.drop_missing)
    marked = {j: names[j] + MARK for j in taken}
    request = replace(
        request,
        targets=tuple(marked[j] for j in targets),
        row_values={option: marked[j] for option, j in row_values.items()},
    )
    return Responses(
        table, {marked[j]: labels_of(column) for j, column in columns.items()}, request, blank_rows
    )


def joined(content: Content, responses: Responses) -> tuple[Content, Request]:
    """The content with the y file's columns beside its own, and the request that names them."""
    import pandas as pd

    request = responses.request
    if isinstance(content, Table):
        frame, notes = data_rows(content.frame)
        own = replace(content, frame=frame)
    else:
        rows = range(content.arrays[design_name(content.arrays)].shape[0])
        own, notes = Table(pd.DataFrame(index=content.arrays.get("sample_names", rows))), []
    order, key, note = _matching_rows(own, responses)
    columns = {
        name: np.append(values, np.nan if values.dtype.kind == "f" else "")[order]
        for name, values in responses.columns.items()
    }
    all_notes = (*content.notes, *notes, note)
    if isinstance(content, Arrays):
        return replace(content, arrays={**content.arrays, **columns}, notes=all_notes), request
    # A copy of the response among the features would predict it perfectly.
    copies = [name for name in own.names if name + MARK in columns and not name.isdigit()]
    all_notes += (f"left out, since the y file has them: {listing(copies)}",) * bool(copies)
    frame = pd.concat([frame, pd.DataFrame(columns, frame.index)], axis=1)
    request = replace(request, exclude=(*request.exclude, *copies, *([key] if key else [])))
    return replace(content, frame=frame, notes=all_notes), request


def _as_table(content: Arrays, request: Request) -> Table:
    import pandas as pd

    arrays = {name: each for name, each in content.arrays.items() if name not in DESCRIPTIONS}
    if len(arrays) > 1:
        wanted = request.targets or [name for name in RESPONSE_NAMES if name in arrays][:1]
        if not wanted:
            raise ValueError(f"say which array to predict (--target); there are {listing(arrays)}")
        names = [*wanted, *request.row_values.values()]
        arrays = {
            name: [*arrays.values()][j]
            for name, j in zip(names, positions(names, [*arrays], "array"), strict=True)
        }
        n = max(np.shape(arrays[wanted[0]]), default=1)
        values = {name: response([array], n).reshape(n, -1) for name, array in arrays.items()}
        columns = {
            name if matrix.shape[1] == 1 else f"{name}.{j}": column
            for name, matrix in values.items()
            for j, column in enumerate(matrix.T, 1)
        }
        frame: DataFrame = pd.DataFrame(columns, index=range(1, n + 1))
        return Table(
            frame, targets=tuple(name for name in columns if name not in request.row_values.values())
        )
    ((name, array),) = arrays.items()
    n = max(array.shape, default=1) if array.shape[:1] in ((), (1,)) else array.shape[0]
    frame = pd.DataFrame(response([array], n), index=content.arrays.get("sample_names", range(1, n + 1)))
    width = frame.shape[1]
    named = width == 1 and name in request.targets
    frame.columns = content.arrays.get("feature_names", [name] if named else numbered(width))
    rest = tuple(str(name) for name in frame.columns if name not in request.row_values.values())
    return Table(frame, targets=rest)


def _usual_targets(table: Table, taken: set[int]) -> list[int]:
    names = table.names
    filled = table.frame.notna().any().tolist()
    rest = [
        j for j, name in enumerate(names) if filled[j] and j not in taken and not LABEL_NAME.fullmatch(name)
    ]
    labels = row_labels(table)
    rest = [j for j in rest if j not in labels] or rest
    usual = [j for j, name in enumerate(names) if j not in taken and name.lower() in USUAL_TARGETS]
    if (len(rest) == 1 and not usual) or (rest and names == numbered(len(names))):
        return rest
    if len(usual) != 1:
        raise ValueError(f"say which column to predict (--target); the columns are {listing(names)}")
    return usual


def _matching_rows(own: Table, responses: Responses) -> tuple[Ints, str | None, str]:
    """The y file's row for each of ours, the name of our column that matched them, and a note."""
    import pandas as pd

    other = responses.table
    shared = {name for name in {*own.names} & {*other.names} if not name.isdigit()}
    shared -= {name.removesuffix(MARK) for name in responses.columns}
    candidates = [
        labels
        for k, labels in row_labels(other, shared).items()
        if k is None or other.names[k] + MARK not in responses.columns
    ]
    pairs = [
        (j, _respelled(ours, theirs), theirs)
        for j, ours in row_labels(own, shared).items()
        for theirs in candidates
    ]
    j, ours, theirs = max(pairs, key=lambda pair: len({*pair[1]} & {*pair[2]}), default=(None, [], []))
    count = len(other.frame)
    if not {*ours} & {*theirs}:
        for _, ours, theirs in pairs:
            if not (_only_counts(ours) or _only_counts(theirs)):
                raise ValueError(
                    f"the rows are labelled {listing(ours[:3])} here, but {listing(theirs[:3])} in the y file; "
                    "make the labels agree, or remove the y file's to match the rows by position"
                )
        why = ", since they have no row label in common" * bool(pairs)
        return _by_position(own, responses), None, f"the two files' rows are matched by position{why}"
    index = pd.Index(theirs)
    if index.has_duplicates and ours == theirs:
        return np.arange(count), None, "the two files' rows are matched by position"
    if index.has_duplicates:
        raise ValueError(
            f"the y file has several rows labelled {listing(index[index.duplicated()].unique())}"
        )
    order = index.get_indexer(pd.Index(ours))
    if (order < 0).any():
        raise ValueError(f"the y file has no row labelled {listing(np.array(ours)[order < 0].tolist())}")
    spare = f"; {count - len({*order}):,} of the y file's are not used" * (count > len({*order}))
    key = own.names[j] if j is not None and own.names[j] in shared else None
    labels = f"the labels in {key!r}" if key else "their labels"
    return order, key, f"the two files' rows are matched by {labels}{spare}"


def _respelled(ours: list[str], theirs: list[str]) -> list[str]:
    """Our labels as the y file writes them, where that is beyond doubt."""
    known, spellings = {*theirs}, {_essence(label): label for label in theirs}
    if len(spellings) < len(known) or len({*map(_essence, ours)}) < len({*ours}):
        return ours
    return [label if label in known else spellings.get(_essence(label), label) for label in ours]


def _essence(label: str) -> str:
    """Without letter case, R's changes to a name (X01.A for 01-A), or the zeros that a spreadsheet drops."""
    return re.sub(r"^x?0*(?=\d)", "", re.sub(r"[\W_]", ".", label.casefold()))


def _only_counts(labels: list[str]) -> bool:
    numbers = [int(match[1]) for label in labels if (match := COUNTER.fullmatch(label))]
    return len(numbers) == len(labels) and numbers[0] <= 1 and bool((np.diff(numbers) == 1).all())


def _by_position(own: Table, responses: Responses) -> Ints:
    ours, theirs = own.frame, responses.table.frame
    n, count = len(ours), len(theirs)
    # The last values of a lone column may be missing, which looks like blank lines at the end of the file.
    if not count <= n <= count + responses.blank_rows * (theirs.shape[1] == 1):
        advice = "; if X has a column for each sample, give --transpose" * (not responses.request.transpose)
        raise ValueError(f"X has {n:,} rows, but the y file has {count:,}{advice}")
    gaps = [np.diff(frame.index) > 1 for frame in (ours, theirs) if frame.index.dtype.kind == "i"]
    if len(gaps) == 2 and all(map(np.any, gaps)) and not np.array_equal(*gaps):
        raise ValueError("the two files have empty rows in different places; remove them, or label the rows")
    return np.arange(n).clip(max=count)
