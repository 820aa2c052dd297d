"""Numbers and names as the report writes them."""

import math
from typing import Any

MEASURE_NAMES = {
    "gap": "relative duality gap",
    "suboptimality": "relative suboptimality",
    "stationarity": "stationarity residual",
}
ABSENT = "–"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return ABSENT
    unit, scale = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)
    return f"{_rounded(seconds * scale)} {unit}"


def scientific(value: float) -> str:
    if math.isnan(value):
        return ABSENT
    return f"{value:.1e}".replace(".0e", "e").replace("e-0", "e-").replace("e+00", "")


def count(value: float) -> str:
    return _rounded(value) if math.isfinite(value) else ABSENT


def times(ratio: float) -> str:
    return f"{_rounded(ratio)}×" if math.isfinite(ratio) else ABSENT


def memory(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if math.isfinite(size) else ABSENT


def objective(value: float) -> str:
    return ABSENT if math.isnan(value) else f"{value:.10g}"


def case_name(row: Any) -> str:
    reach = "λ =" if row.mode == "single" else f"{row.mode} to"
    return f"{row.problem}, {reach} {row.lam_ratio:g} λmax"


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def shortened(text: str, length: int) -> str:
    """Printable text of at most `length` characters. Both ends stay, since grids differ at the end."""
    text = printable(text)
    return text if len(text) <= length else f"{text[: length // 3]}…{text[length // 3 + 1 - length :]}"
