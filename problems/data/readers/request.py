"""What the user asked a reader for, and how their names are matched to the data's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..checks import unknown

USUAL_TARGETS = ("y", "target")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "\\s+": " ", "comma": ",", "semicolon": ";"}
DROP_ADVICE = "correct it, exclude the column, or drop such rows (--drop-missing)"


@dataclass(frozen=True)
class Request:
    targets: tuple[str, ...]
    exclude: tuple[str, ...]
    categorical: tuple[str, ...]
    drop_missing: bool
    sheet: str | None
    header: bool | None
    sep: str | None
    decimal: str | None
    encoding: str | None
    event: str | None
    y_file: str | None
    transpose: bool
    annotations: tuple[str, ...] | None  # the columns of a transposed table that are no samples, if stated
    row_values: Mapping[str, str]  # the column for each of weights, offset and exposure that is given
    fewest_columns: int = 2  # a text file with fewer has not been split at its separator

    def __post_init__(self) -> None:
        if not isinstance(self.header, bool | None):
            raise ValueError(f"header must be true or false, not {self.header!r}")
        if self.sep is not None and (len(self.sep) != 1 or self.sep in '"\r\n'):
            raise ValueError(f"sep must be one character, 'tab' or 'space', not {self.sep!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.annotations is not None and not self.transpose:
            raise ValueError("annotations are for a transposed table; leave other columns out with exclude")
        if self.row_values.keys() >= {"offset", "exposure"}:
            raise ValueError("give an offset or an exposure, whose logarithm is the offset, but not both")


def positions(wanted: Sequence[str], names: Sequence[str], kind: str = "column") -> list[int]:
    """Where each wanted name stands. Letter case counts only where it tells two names apart."""
    found = []
    for name in wanted:
        matches = [i for i, each in enumerate(names) if each == name.strip()]
        matches = matches or [i for i, each in enumerate(names) if each.lower() == name.strip().lower()]
        if not matches:
            raise unknown(kind, name, filter(None, names))
        if len(matches) > 1:
            raise ValueError(f"{len(matches)} {kind}s are named {name!r}; rename all but one")
        found.append(matches[0])
    return found


def numbered(count: int) -> list[str]:
    """Names for columns that have none."""
    return [str(number) for number in range(1, count + 1)]


def dropped_rows_note(dropped: int, total: int) -> str:
    if dropped == total:
        raise ValueError("every row has a missing or unreadable value; exclude the columns at fault")
    return f"dropped {dropped:,} of {total:,} rows for missing or unreadable values"
