"""Decide what a column holds: numbers, categories, dates or row labels."""

import re
import unicodedata
from typing import Any, Literal, NamedTuple

import numpy as np

# "None" is absent on purpose: it is a common category.
MISSING = frozenset(["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"])
DATE = re.compile(r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4})([ T]\d\d?:\d\d.*)?")
FORMATTED_NUMBER = re.compile(r"[-+($€£¥ ]*\d[\d.,' ]*[-)%$€£¥ ]*|-?\d+\.\d+ ?[^\W\d]+")
LABEL_NAME = re.compile(r"|unnamed: 0|(.*[ _.])?id|index|row[ _.]?(names?|labels?|number)?", re.IGNORECASE)
TRUTH_VALUES = {"true": "1", "false": "0"}
SWAPPED_MARKS = str.maketrans(",.", ".,")


class Column(NamedTuple):
    kind: Literal["numbers", "categories", "dates", "row labels", "empty"]
    values: Any  # float64, not finite where unusable; for categories, level numbers or NaN
    levels: tuple[str, ...] = ()


def read_column(name: str, series: Any, decimal: str, *, categorical: bool, is_target: bool) -> Column:
    """Classify a pandas Series. A target is never taken for row labels."""
    categorical = categorical or (series.dtype.name == "category" and not is_target)
    if series.dtype.kind in "mM" and not categorical:
        return Column("dates", None)
    if series.dtype.kind == "c":
        raise ValueError(f"column {name!r} holds complex numbers")
    if series.dtype.kind in "biuf" and not categorical:
        column = Column("numbers", series.to_numpy(dtype=float, na_value=np.nan))
    else:
        column = _read_text(name, series, decimal, categorical)
    if column.kind == "dates":
        return column
    if np.isnan(column.values[0]) and np.isnan(column.values).all():
        return Column("empty", None)
    if not (is_target or categorical) and _labels_rows(name, column):
        return Column("row labels", None)
    return column


def _labels_rows(name: str, column: Column) -> bool:
    if column.kind == "numbers" and not LABEL_NAME.fullmatch(name):
        return False
    present = column.values[np.isfinite(column.values)]
    distinct = len(column.levels) or len(np.unique(present))
    return distinct == len(present) > 2 and not (present % 1).any()


def _read_text(name: str, series: Any, decimal: str, categorical: bool) -> Column:
    import pandas as pd

    # Each distinct cell is looked at once. The code of a missing cell, -1, picks the appended "".
    codes, distinct = series.factorize()
    cells = [*distinct.tolist(), ""]
    texts = [unicodedata.normalize("NFKC", str(cell)).strip() for cell in cells]
    present = np.array([text not in MISSING for text in texts])
    rows = np.bincount(codes % len(texts), minlength=len(texts)) * present

    def most(matching: Any) -> bool:
        return bool(2 * rows[matching].sum() >= rows.sum() or 2 * matching.sum() > present.sum())

    def matches(pattern: re.Pattern[str]) -> Any:
        return np.array([bool(pattern.fullmatch(text.replace("−", "-"))) for text in texts])

    if not categorical and present.any():
        if most(matches(DATE)):
            return Column("dates", None)
        spelled = [_spelled(cell, text, decimal) for cell, text in zip(cells, texts, strict=True)]
        numbers = pd.to_numeric(np.array(spelled, dtype=object), errors="coerce").astype(float)
        formatted = matches(FORMATTED_NUMBER) & np.isnan(numbers)
        if most(formatted | ~np.isnan(numbers)):
            # Never dropped as missing: that would remove just the large, or the negative, values.
            if formatted.any():
                at = formatted[codes].argmax()
                raise ValueError(
                    f"row {series.index[at]}, column {name!r}: {texts[codes[at]]!r} is not a plain number; "
                    "save the column without thousands marks, brackets, currency or units"
                )
            return Column("numbers", numbers[codes])
    levels = sorted(set(texts) - MISSING)
    number_of = {level: float(number) for number, level in enumerate(levels)}
    return Column(
        "categories", np.array([number_of.get(text, np.nan) for text in texts])[codes], tuple(levels)
    )


def _spelled(cell: object, text: str, decimal: str) -> str:
    """The cell as Python would write its number."""
    if decimal == "," and isinstance(cell, str):
        text = text.translate(SWAPPED_MARKS)
    return TRUTH_VALUES.get(text.lower(), text.replace("−", "-"))
