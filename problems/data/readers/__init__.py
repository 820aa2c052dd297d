"""`load`: read a source, and choose X and y from what it holds."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..dataset import Dataset
from ..standardize import standardized
from .content import Table
from .events import shown
from .matrices import from_arrays
from .request import SEPARATOR_NAMES, Request
from .sources import content_of, naming
from .table import from_table
from .y_file import joined, responses_in

Names = str | int | Sequence[str | int] | None


def load(
    source: Any,
    target: Names = None,
    exclude: Names = (),
    drop_missing: bool = False,
    standardize: bool = False,
    categorical: Names = (),
    sheet: str | None = None,
    header: bool | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    event: str | float | None = None,
    y_file: str | os.PathLike[str] | None = None,
    transpose: bool = False,
    weights: str | int | None = None,
    offset: str | int | None = None,
    exposure: str | int | None = None,
    annotations: Names = None,
) -> Dataset:
    """Read a file, a DataFrame, "sklearn:NAME", "openml:NAME" or "libsvm:NAME"; docs/data.md has the rules.

    `target` names the response: two columns for Cox (time, event), several for multi-task.
    `event` is the value of the last target that counts as 1. `header`, `sep`, `decimal` and `encoding`
    settle what a table leaves ambiguous. `weights`, `offset` and `exposure` each name a column, which like the
    target is in `y_file` if there is one. With `transpose`, the source has a column for each sample, but for
    any `annotations`, which describe the features.
    Whatever is wrong with the source is raised as a ValueError that names it.
    """
    row_values = {"weights": weights, "offset": offset, "exposure": exposure}
    for option, name in row_values.items():
        if not isinstance(name, str | int | None):
            raise ValueError(f"{option} must name one column, not be a {type(name).__name__}")
    request = Request(
        targets=_names(target),
        exclude=_names(exclude),
        categorical=_names(categorical),
        drop_missing=drop_missing,
        sheet=sheet,
        header=header,
        sep=None if sep is None else SEPARATOR_NAMES.get(str(sep), str(sep)),
        decimal=decimal,
        encoding=encoding,
        event=None if event is None else shown(event),
        y_file=None if y_file is None else os.fspath(y_file),
        transpose=transpose,
        annotations=None if annotations is None else _names(annotations),
        row_values={option: str(name) for option, name in row_values.items() if name is not None},
    )
    dataset = _dataset(source, request)
    return standardized(dataset, copy=False) if standardize else dataset


def _names(given: Names) -> tuple[str, ...]:
    if given is None:
        return ()
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))


def _dataset(source: object, request: Request) -> Dataset:
    responses = None
    if request.y_file:
        with naming(request.y_file):
            own = replace(
                request, y_file=None, sheet=None, transpose=False, annotations=None, fewest_columns=1
            )
            responses = responses_in(content_of(request.y_file, own), request)
    with naming(source):
        if responses:
            content = content_of(source, replace(request, targets=(), row_values={}, fewest_columns=1))
            content, chosen = joined(content, responses)
        else:
            content, chosen = content_of(source, request), request
        dataset = from_table(content, chosen) if isinstance(content, Table) else from_arrays(content, chosen)
    return replace(dataset, request=request)
