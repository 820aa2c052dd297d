"""R's .rds files and workspaces: a data frame, a matrix, or a list of x and y."""

import io
import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...checks import listing, require_memory
from ..content import DESIGN_NAMES, RESPONSE_NAMES, Arrays, Content, Table
from ..request import Request, positions
from .extras import library
from .r_objects import CONSTRUCTORS, Labelled, columns_of, labelled
from .text import OPENERS

if TYPE_CHECKING:
    from pandas import DataFrame

BYTES_PER_BYTE = 4  # of the unpacked file: its bytes, the parser's copy, the object and X
# R compresses a file without changing its name.
OPENER_OF_START = {b"\x1f\x8b": OPENERS[".gz"], b"BZ": OPENERS[".bz2"], b"\xfd7": OPENERS[".xz"]}


def read_r(path: Path, request: Request) -> Content:
    objects, chosen = _objects(_saved(path, request.encoding)), None
    if request.sheet:
        chosen = list(objects)[positions([request.sheet], list(objects), "object")[0]]
        if isinstance(objects[chosen], Mapping):
            objects, chosen = _objects(objects[chosen]), None
    data = {name: each for name, value in objects.items() if (each := _as_data(value)) is not None}
    design = chosen or _design_name(objects, data)
    if design not in data:
        raise ValueError(
            f"{design!r} is no data frame, matrix or list of x and y; convert it with as.matrix or as.data.frame"
        )
    is_guess = not chosen and design not in DESIGN_NAMES and len(data) > 1
    notes = (f"read {design!r}, the largest of {listing(data)}; --sheet names another",) * is_guess
    if isinstance(data[design], Labelled):
        return _arrays(data, design, notes, request)
    others = {name: value for name, value in objects.items() if name != design}
    return _table(data[design], others, notes, request)


def _unpacked_size(path: Path) -> int:
    with path.open("rb") as file:
        opener = OPENER_OF_START.get(file.read(2), open)
    with opener(path, "rb") as unpacked:
        return int(unpacked.seek(0, io.SEEK_END))  # which holds only a little at a time


def _saved(path: Path, encoding: str | None) -> Any:
    require_memory(BYTES_PER_BYTE * _unpacked_size(path), "the file")
    rdata = library("rdata", "rdata")
    kinds = rdata.parser.RObjectType
    # It warns of each class that it leaves as a plain vector or list.
    with warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_file(path)
        # A workspace is a linked list. Its functions are no data, and rdata fails to convert some.
        node = parsed.object
        while node.info.type == kinds.LIST:
            value, node = node.value
            if value.info.type in (kinds.CLO, kinds.ENV):
                value.info.type, value.attributes = kinds.NILVALUE, None
        return rdata.conversion.convert(parsed, CONSTRUCTORS, default_encoding=encoding)


def _objects(saved: Any) -> dict[str, Any]:
    """By name. A lone list is opened."""
    if not isinstance(saved, Mapping):
        return {"x": saved}
    first = next(iter(saved.values()), None)
    if len(saved) == 1 and isinstance(first, Mapping):
        return _objects(first)
    return {str(name): value for name, value in saved.items()}


def _as_data(value: Any) -> Any:
    return value if hasattr(value, "iloc") else labelled(value)


def _shape(data: Any) -> tuple[int, ...]:
    return tuple((data.values if isinstance(data, Labelled) else data).shape)


def _design_name(objects: dict[str, Any], data: dict[str, Any]) -> str:
    """A vector is the last choice: it may be all that a y file holds."""
    for name in DESIGN_NAMES:
        if name in objects and (name not in data or len(_shape(data[name])) == 2):
            return name
    if not data:
        raise ValueError(
            f"found no data frame or matrix, only {listing(objects)}; name a list that has one with --sheet"
        )
    return max(data, key=lambda name: (len(_shape(data[name])), math.prod(_shape(data[name]))))


def _arrays(data: dict[str, Any], design: str, notes: tuple[str, ...], request: Request) -> Arrays:
    import pandas as pd

    arrays = {name: each.values for name, each in data.items()}
    arrays |= {name: np.asarray(each) for name, each in arrays.items() if isinstance(each, pd.Categorical)}
    if arrays[design].ndim == 2 and design not in RESPONSE_NAMES:
        arrays["X"] = arrays.pop(design)
    keys = ("feature_names", "sample_names") if request.transpose else ("sample_names", "feature_names")
    return Arrays(
        arrays | {key: each for key, each in zip(keys, data[design][1:], strict=True) if each is not None},
        notes,
    )


def _table(frame: DataFrame, others: dict[str, Any], notes: tuple[str, ...], request: Request) -> Table:
    """The data frame, with any response, weights or offset that stand beside it."""
    usual = [name for name in RESPONSE_NAMES if name in others and not request.y_file][:1]
    beside = {
        name: columns_of(name, others[name])
        for name in (*(request.targets or usual), *request.row_values.values())
        if name in others and name not in frame
    }
    for name, columns in beside.items():
        if (count := len(next(iter(columns.values())))) != len(frame):
            raise ValueError(f"{name!r} has {count:,} rows, but the data frame has {len(frame):,}")
        frame = frame.assign(**columns)
    return Table(frame, notes, targets=tuple(part for name in usual for part in beside.get(name, ())))
