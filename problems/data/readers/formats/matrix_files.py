"""Files that hold matrices: LIBSVM, NumPy, MATLAB and Matrix Market."""

import math
import re
import zipfile
from pathlib import Path

import numpy as np

from ....arrays import Matrix
from ...checks import require_memory
from ..content import DESCRIPTIONS, DESIGN_NAMES, RESPONSE_NAMES, Arrays
from ..request import Request
from .text import opened_with_line_feeds

LIBSVM_START = re.compile(r"\s*[-+.\deE]+\s+(qid|\d+):[-+.\deE]+(\s+\d+:|\s*$|\s*#)")
SCIPY_SPARSE_KEYS = {"format", "shape", "data"}
KNOWN_NAMES = [name.lower() for name in (*DESIGN_NAMES, *RESPONSE_NAMES, *DESCRIPTIONS)]


def is_libsvm(lines: list[str]) -> bool:
    """Whether the first line that has more than a label is in LIBSVM's form."""
    rows = (line for line in lines if len(line.split(maxsplit=1)) > 1 and not line.startswith("#"))
    return bool(LIBSVM_START.match(next(rows, "")))


def read_libsvm(path: Path, request: Request) -> Arrays:
    from sklearn.datasets import load_svmlight_file

    require_memory(2 * path.stat().st_size, "the file")
    with opened_with_line_feeds(path) as file:
        try:
            X, y = load_svmlight_file(file, zero_based=True)
        except ValueError as error:
            raise ValueError(f"not LIBSVM text (label index:value ...): {error}") from error
    first_index = int(X.nnz > 0 and X.indices.min() > 0)
    X.indices -= first_index
    X.resize(X.shape[0], X.shape[1] - first_index)
    return Arrays({"X": X, "y": y}, first_index=first_index)


def read_npy(path: Path, request: Request) -> Arrays:
    require_memory(path.stat().st_size, "the array")
    with path.open("rb") as file:
        return Arrays({"X": np.lib.format.read_array(file)})


def read_npz(path: Path, request: Request) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        require_memory(sum(member.file_size for member in archive.infolist()), "the archive")
    with np.load(path) as archive:
        # An array that is not asked for may be a pickle, which NumPy refuses to load.
        names = {*KNOWN_NAMES, *map(str.lower, (*request.targets, *request.row_values.values()))}
        arrays = {
            name: archive[name] if name.lower() in names or len(archive) == 1 else None for name in archive
        }
    if arrays.keys() >= SCIPY_SPARSE_KEYS:
        from scipy.sparse import load_npz

        return Arrays(
            {name: arrays[name] for name in arrays.keys() - SCIPY_SPARSE_KEYS} | {"X": load_npz(path)}
        )
    return Arrays(arrays)


def read_matlab(path: Path, request: Request) -> Arrays:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import matfile_version

    if matfile_version(path)[0] == 2:
        raise ValueError("MATLAB's -v7.3 format is not supported; save the file with -v7")
    contents = whosmat(path)
    require_memory(sum(8 * math.prod(shape) for _, shape, kind in contents if kind == "double"), "the file")
    variables = loadmat(path, spmatrix=False)
    return Arrays({name: variables[name] for name, _, _ in contents})


def read_matrix_market(path: Path, request: Request) -> Arrays:
    """The response is a column, a second file named as the target, or NAME_b.mtx beside NAME.mtx."""
    arrays = {"X": _matrix_market(path)}
    beside = path.with_name(path.name.replace(".mtx", "_b.mtx"))
    if not (request.targets or request.y_file) and beside != path and beside.exists():
        arrays["b"] = _matrix_market(beside)
    arrays |= {name: _matrix_market(Path(name)) for name in request.targets if ".mtx" in name.lower()}
    return Arrays(arrays)


def _matrix_market(path: Path) -> Matrix:
    from scipy.io import mminfo, mmread

    with opened_with_line_feeds(path) as file:
        _, _, entries, storage, _, _ = mminfo(file)
    require_memory(entries * (8 if storage == "array" else 28), f"a matrix of {entries:,} entries")
    with opened_with_line_feeds(path) as file:
        return mmread(file, spmatrix=False)
