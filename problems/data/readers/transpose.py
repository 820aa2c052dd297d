"""Files that have a column for each sample."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ..checks import listing
from .annotations import annotations_of
from .content import Arrays, Content, Table
from .formats.header import NO_HEADER
from .matrices import design_name
from .request import Request, numbered
from .rows import data_rows, settled_decimal

if TYPE_CHECKING:
    from pandas import DataFrame


def transposed(content: Content, request: Request) -> Content:
    if isinstance(content, Arrays):
        if request.annotations:
            raise ValueError("annotations are columns of a table, but the file holds a matrix")
        name = design_name(content.arrays)
        return replace(content, arrays={**content.arrays, name: content.arrays[name].T})
    return _transposed_table(content, request)


def _transposed_table(table: Table, request: Request) -> Table:
    """The header comes to label the rows, and the first column of names becomes the header."""
    frame, skipped = data_rows(table.frame)
    table, names = replace(table, frame=frame), table.names
    annotations = annotations_of(table, request)
    samples = [j for j in range(len(names)) if j not in annotations]
    if not samples:
        raise ValueError("the table has no column of numbers to turn into a row")
    notes = [*table.notes, *skipped]
    if frame.index.dtype.kind == "O":
        features = list(frame.index)
    elif annotations:
        column = frame.iloc[:, annotations.pop(0)]
        if column.isna().any():
            raise ValueError(f"row {column.isna().idxmax()} has no name; give it one, or remove the row")
        # A blank row makes floats of whole numbers, and 7157.0 is not the name that the file has.
        features = [str(cell).removesuffix(".0") if isinstance(cell, float) else cell for cell in column]
        notes = [note for note in notes if note != NO_HEADER]
    else:
        features = numbered(len(frame))
    if annotations:
        notes.append(f"left out as annotations: {listing(names[j] for j in annotations)}")
    frame = frame.iloc[:, samples]
    decimal = table.decimal or settled_decimal(Table(frame), set())
    has_text = any(dtype.kind == "O" for dtype in frame.dtypes)
    frame = _typed_rows(frame) if has_text and decimal == "." else frame.T
    frame.columns = features
    frame.index = range(1, len(samples) + 1) if names == numbered(len(names)) else [names[j] for j in samples]
    return Table(frame, tuple(notes), decimal)


def _typed_rows(frame: DataFrame) -> DataFrame:
    """One row of classes makes text of every cell, and reading all that as text would take twenty times as long."""
    import pandas as pd

    columns = {}
    for i, row in enumerate(frame.to_numpy(object)):
        try:
            columns[i] = row.astype(float)
        except ValueError, TypeError:
            columns[i] = row
    return pd.DataFrame(columns)
