"""The tables of Weka, Stata, SAS and SPSS."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ...checks import require_memory
from ..content import Table
from ..request import USUAL_TARGETS, Request
from .extras import library
from .text import encoding_of, opened

if TYPE_CHECKING:
    from pandas import DataFrame

BYTES_PER_BYTE = 3  # of a file of doubles: the library's copy, the DataFrame and X
BYTES_PER_ARFF_CELL = 56  # a Python float in a list, then in the DataFrame and in X


def read_arff(path: Path, request: Request) -> Table:
    import pandas as pd

    arff = library("arff", "liac-arff")
    with opened(path, "rt", request.encoding or encoding_of(path)) as file:
        require_memory(_arff_memory(file), "the table")
        file.seek(0)
        relation = arff.loads(file.read().removeprefix("\ufeff"))
    names = [name for name, _ in relation["attributes"]]
    frame = pd.DataFrame(relation["data"], columns=names)
    frame = frame.astype(
        {name: "category" for name, kind in relation["attributes"] if isinstance(kind, list)}
    )
    frame.index += 1
    if request.targets or request.y_file or any(name.lower() in USUAL_TARGETS for name in names):
        return Table(frame)
    return Table(frame, (f"the target is the last attribute, {names[-1]!r}",), targets=(names[-1],))


def _arff_memory(lines: Iterable[str]) -> int:
    """A sparse row is filled in as it is read, so the file's size is no guide."""
    characters = attributes = rows = 0
    for line in lines:
        start = line.lstrip()[:10].lower()
        characters += len(line)
        attributes += start == "@attribute"
        rows += start[:1] not in ("", "@", "%")
    return 2 * characters + BYTES_PER_ARFF_CELL * rows * attributes


def read_stata(path: Path, request: Request) -> Table:
    import pandas as pd

    require_memory(BYTES_PER_BYTE * path.stat().st_size, "the table")
    return _table(pd.read_stata(path))


def read_sas(path: Path, request: Request) -> Table:
    return _by_readstat("read_sas7bdat", path, encoding=request.encoding)


def read_sas_transport(path: Path, request: Request) -> Table:
    """pandas has a reader too, but it turns each 0 into 5e-79."""
    return _by_readstat("read_xport", path, encoding=request.encoding)


def read_spss(path: Path, request: Request) -> Table:
    return _by_readstat("read_sav", path, encoding=request.encoding, apply_value_formats=True)


def _by_readstat(function: str, path: Path, **options: object) -> Table:
    require_memory(BYTES_PER_BYTE * path.stat().st_size, "the table")
    frame, _ = getattr(library("pyreadstat", "pyreadstat"), function)(str(path), **options)
    return _table(frame)


def _table(frame: DataFrame) -> Table:
    # A label on some values only, such as 99 for "refused", must not turn a measurement into categories.
    partly_labelled = {
        name: object
        for name, dtype in frame.dtypes.items()
        if dtype.name == "category" and not all(isinstance(level, str) for level in dtype.categories)
    }
    frame = frame.astype(partly_labelled)
    frame.index += 1
    return Table(frame)
